"""Every setting, once: its name, default, allowed values, label and help."""

from dataclasses import dataclass
from typing import Any, TypeVar

from gdviz import limits
from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.costs import COSTS
from gdviz.engine.optimizers import KNOBS, Optimizer, Tuning
from gdviz.engine.schedules import SCHEDULES
from gdviz.settings.kinds import (
    Choice,
    ChoiceOrCode,
    Flag,
    Kind,
    Layers,
    Lines,
    Numbers,
    Rate,
    Real,
    Several,
    Suggested,
    Whole,
)
from gdviz.settings.schema import Schema, setting
from gdviz.tables.choices import CHOICES, ENCODINGS

METHODS = {"batch": "Batch", "minibatch": "Mini-batch", "sgd": "SGD"}
RateChoice = float | str
_Class = TypeVar("_Class", bound=type)


def _with_tuning(schema: _Class) -> _Class:
    """Declare the optimizers' own settings, just after `optimizer`. Each optimizer has its own default for ε."""
    declared = list(schema.__annotations__.items())
    place = list(schema.__annotations__).index("optimizer") + 1
    for name, knob in KNOBS.items():
        default = None if name == "epsilon" else getattr(Tuning(), name)
        setattr(schema, name, setting(default, Real(knob.lowest, knob.highest), knob.label, knob.help))
    schema.__annotations__ = dict([*declared[:place], *dict.fromkeys(KNOBS, float).items(), *declared[place:]])
    return schema


@dataclass(frozen=True, kw_only=True)
@_with_tuning
class Settings(Schema):
    """What descent on a table and descent on a formula have in common."""

    rate: RateChoice | tuple[RateChoice, ...] = setting(
        "auto",
        Rate(),
        "Learning rate",
        "How big a step to take. auto is safe, best is tuned, and bold shows the noise.",
    )
    start: tuple[float, ...] | str | None = setting(
        None, Numbers(("random",)), "Start", "Where every run begins, such as 0,0 or random. Or click the plot."
    )
    seed: int = setting(0, Whole(0, 2**32 - 1), "Seed", "The same seed gives the same random choices, every time.")
    optimizer: tuple[Any, ...] = setting(  # names, and from Python a user's own rules
        ("plain",),
        Several(ChoiceOrCode(tuple(ALL_OPTIMIZERS)), 1),
        "Optimizers",
        "The rule that turns a gradient into a step.",
    )
    schedule: str = setting(
        "constant", Choice(tuple(SCHEDULES)), "Schedule", "Lower the rate as the run goes on, to calm the noise."
    )
    decay_to: float = setting(0.01, Real(1e-12, 1), "Decay to", "The share of the rate that is left at the end.")
    step_tolerance: float = setting(
        0.0, Real(0, 1e100), "Stop at a step below", "Stop once a whole epoch moves less than this. 0 never stops."
    )
    cost_tolerance: float = setting(
        0.0, Real(0, 1e100), "Stop at a cost change below", "Stop once an epoch changes the cost by less than this."
    )

    def label_beside(self, shown: "Settings") -> str:
        """A name for the runs under these settings: how they differ from those on screen."""
        specs = shown.specs()
        differing = [name for name in specs if getattr(self, name) != getattr(shown, name)] or ["rate"]
        values = {name: getattr(self, name) for name in differing}
        texts = {name: "default" if v is None else ",".join(specs[name].texts(v)) for name, v in values.items()}
        return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items())

    def tuning_for(self, optimizer: Optimizer) -> Tuning:
        given = {name: value for name in KNOBS if (value := getattr(self, name)) is not None}
        return Tuning(epsilon=optimizer.epsilon)._replace(**given)


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    x: tuple[str, ...] = setting(
        (), Several(Kind()), "Inputs (x)", "The columns to predict from, or formulas such as log(area)."
    )
    y: str | None = setting(None, Kind(), "Target (y)", "The column to predict, or a formula such as log(price).")
    positive: str | None = setting(None, Kind(), "Class to pick out", "The class to tell apart from all the rest.")
    category: tuple[str, ...] = setting(
        (), Several(Kind()), "Treat as categories", "Columns whose numbers are codes, such as a month, and not amounts."
    )
    where: tuple[str, ...] = setting(
        (), Several(Kind()), "Only rows where", "A condition on the rows, such as age < 60 and region = north."
    )
    method: tuple[str, ...] = setting(
        tuple(METHODS),
        Several(Choice(tuple(METHODS)), 1),
        "Methods",
        "How many rows each step looks at: all, some, one.",
    )
    epochs: int = setting(
        50, Whole(1, limits.ROW_VISITS), "Epochs", "How many times each method goes through the rows."
    )
    batch_size: int | None = setting(
        None, Whole(1, limits.ROW_VISITS), "Batch size", "How many rows mini-batch looks at before each step."
    )
    standardize: bool = setting(
        True, Flag(), "Standardize", "Put every input on the same scale, which makes a long valley a round bowl."
    )
    shuffle: bool = setting(True, Flag(), "Shuffle", "Meet the rows in a new random order in each epoch.")
    cost: str | None = setting(
        None, Choice(tuple(COSTS)), "Cost", "How residuals are scored. By default half-mse, or log for classes."
    )
    huber_delta: float = setting(1.0, Real(1e-40, 1e40), "Huber δ", "Residuals larger than this are no longer squared.")
    degree: int = setting(1, Whole(1, 20), "Degree", "Add the powers of each input up to this one, to fit a curve.")
    interactions: bool = setting(
        False, Flag(), "Cross terms", "Add the products of the inputs, so that one can change the effect of another."
    )
    intercept: bool = setting(True, Flag(), "Intercept", "Without one, the fit goes through the origin.")
    hidden: int | tuple[int, ...] = setting(
        0, Layers(), "Hidden units", "Use a neural network: 8 is one layer, and 8,8 is two. 0 keeps the model linear."
    )
    activation: str = setting("tanh", Choice(tuple(ACTIVATIONS)), "Activation", "The curve in each hidden unit.")
    l2: float = setting(0.0, Real(0, 1e40), "L2 penalty λ", "Add (λ/2)‖w‖² to the cost, which keeps the weights small.")
    l1: float = setting(0.0, Real(0, 1e40), "L1 penalty λ", "Add λ‖w‖₁ to the cost, which brings weights to exactly 0.")
    holdout: float = setting(0.0, Real(0, 0.9), "Held-out share", "Keep this share of the rows aside, to test on.")
    missing: tuple[str, ...] = setting(
        (), Several(Kind()), "Missing-value codes", "Values such as -999 that mean none."
    )
    sheet: str | None = setting(None, Kind(), "Sheet", "The workbook's sheet that holds the table.")
    header_row: int | None = setting(
        None, Whole(0, limits.ROWS), "Header row", "The line that holds the column names; 0 if there is none."
    )
    separator: str | None = setting(None, Choice(CHOICES["separator"]), "Separator", "What stands between the cells.")
    decimal: str | None = setting(None, Choice(CHOICES["decimal"]), "Decimal mark", "Whether a half is 0.5 or 0,5.")
    encoding: str | None = setting(
        None, Suggested(ENCODINGS), "Encoding", "How letters are stored, such as utf-8 or cp1252."
    )
    dates: str | None = setting(None, Choice(CHOICES["dates"]), "Dates", "Whether 01/02 is in February or January.")
    quotes: str | None = setting(
        None, Choice(CHOICES["quotes"]), "Quotes", "Whether quote marks come in pairs round cells, or are plain text."
    )
    keep_rows: tuple[str, ...] = setting(
        (), Several(Lines()), "Lines to keep", "Lines to keep though they look like totals, units or footers."
    )
    skip_rows: tuple[str, ...] = setting(
        (), Several(Lines()), "Lines to leave out", "Lines to leave out though they look like observations."
    )

    @property
    def layers(self) -> tuple[int, ...]:
        """The units in each hidden layer."""
        return self.hidden if isinstance(self.hidden, tuple) else (self.hidden,) * bool(self.hidden)


@dataclass(frozen=True, kw_only=True)
class ExploreSettings(Settings):
    formula: str = setting("x^2 + 5", Kind(), "Function", "A function of one or two variables, such as x^2 + 3y^2.")
    steps: int = setting(100, Whole(1, limits.FORMULA_STEPS), "Steps", "How many steps each run takes.")
    window: tuple[float, ...] | None = setting(
        None, Numbers(), "Window", "The part to look at: lowest and highest x, then lowest and highest y."
    )
    sequential: bool = setting(
        False, Flag(), "One at a time", "Add the classic mistake: move x first, then use the new x to move y."
    )
    guess: bool = setting(False, Flag(), "Random guessing", "Add a rival that tries as many random points as steps.")


@dataclass(frozen=True, kw_only=True)
class View(Schema):
    """How a result is drawn. Nothing here changes a number."""

    axis: str = setting(
        "epochs",
        Choice(("epochs", "rows", "updates", "seconds")),
        "Race by",
        "What the cost curves and the playback count.",
    )
    log_axis: bool | None = setting(
        None, Flag(), "Log axis", "Stretch the start of the run. By default it is on, except for epochs."
    )
    gap: bool = setting(False, Flag(), "Distance above the optimum", "Show how much cost is still left to lose.")
    split: bool = setting(False, Flag(), "Side by side", "Draw each path on its own copy of the contours.")
    surface: bool = setting(False, Flag(), "3D", "Draw the large plot as a surface in place of contours.")
    diagram: bool = setting(True, Flag(), "Diagram", "Draw a network itself in place of its contours.")
    zoom: bool = setting(False, Flag(), "Zoom to the optimum", "Look closely at how each run ends.")
    residuals: bool = setting(False, Flag(), "Residuals", "Draw each row's residual from the first run's line.")
    spread: bool = setting(False, Flag(), "Spread over 20 seeds", "Show how much of the result is luck of the shuffle.")
    plane: tuple[str, ...] = setting(
        (), Several(Kind()), "Plane", "The two weights to draw contours over, or main for the paths' main directions."
    )
    basins: bool = setting(False, Flag(), "Basin map", "Colour each start by where the first run ends up from it.")
