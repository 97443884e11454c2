"""The page and an offline file, in Firefox."""

import pytest

import gdviz
from devtools import firefox

PROGRAM = firefox.find()
pytestmark = pytest.mark.skipif(PROGRAM is None, reason="Firefox is not installed (.ci/run insists on it)")

VERDICTS = "[...document.querySelectorAll('.gd-card')].map((card) => card.dataset.verdict).join()"
DIAL_IS_LIVE = "document.querySelector('.gd-dial[data-live=true]') && document.querySelector('[data-resting]')"


def test_the_page_and_an_offline_file_draw_play_and_follow_the_dial(server, tmp_path):
    (table := tmp_path / "marks.csv").write_text("hours,grade\n1,50\n2,55\n3,60\n4,65\n5,70\n")
    gdviz.compare(table).to_html(offline := tmp_path / "marks.html")
    with firefox.launched(PROGRAM) as tab:
        for url in (offline.as_uri(), server):
            tab.goto(url)
            tab.wait_for(DIAL_IS_LIVE)
            assert tab.evaluate("document.querySelectorAll('[data-panel=paths] .contourlevel path').length") > 5
            tab.click(".gd-play")
            tab.wait_for("document.querySelector('.gd-moving')")
            tab.click(".gd-bands", across=0.97)
            tab.wait_for(f"{VERDICTS} === 'diverging,diverging,diverging'")
        tab.upload(".st-key-upload input[type=file]", table)
        tab.wait_for("document.querySelector('h1')?.textContent.includes('grade = 45 + 5 × hours')")
        assert tab.errors == []
