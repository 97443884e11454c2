"""Load the engine while the browser starts, and then the loops that a visitor is likely to want next."""

import threading

first_picture = threading.Event()


def _warm() -> None:
    import gdviz
    from gdviz.inputs.samples import sample_path

    study = sample_path("study")
    gdviz.compare(study)
    import gdviz.ui.compare_page

    first_picture.wait()
    threading.Event().wait(3)  # the first ladder comes before anything that may never be asked for
    gdviz.explore("x^2").sweep(range(1, 9))
    gdviz.explore("x^2 + y^2").sweep(range(1, 9))
    gdviz.compare(study, x=["hours", "sleep"]).sweep(range(1, 9))


def start() -> None:
    threading.Thread(target=_warm, daemon=True, name="gdviz-warmup").start()
