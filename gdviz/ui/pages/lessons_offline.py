"""Send it home: the Lessons page's way to an offline course."""

import streamlit as st

from gdviz.errors import InputError
from gdviz.lessons.course import FIRST_LECTURE, LESSONS
from gdviz.text import number
from gdviz.ui.offline.download import course_file
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work


@st.dialog("Send it home")
def _dialog(place: Place) -> None:
    """A file of the visitor's own lessons is not kept: it is let go when the dialog closes."""
    courses = {"Your lessons": place.own.lessons} if place.own.lessons else {}
    courses |= {"All the built-in lessons": tuple(LESSONS.values()), "The first lecture": FIRST_LECTURE}
    courses["This lesson"] = (place.lesson,)
    say("One file that plays in a browser, with no gdviz and no network. Every run is made in advance.", "note")
    lessons = courses[st.radio("Lessons to put in it", courses)]
    if not st.button("Make the file"):
        return
    try:
        file, contents = work(lambda: course_file(lessons))
    except InputError as error:
        say(str(error), "error")
        return
    say(contents, "note")
    label = f"Save course.html ({number(len(file) / 1e6, 2)} MB)"
    st.download_button(label, file, "course.html", "text/html", on_click="ignore", type="primary")


def send_it_home(place: Place) -> None:
    if st.button("Send it home", help="Save the lessons as one file that plays offline.", width="stretch"):
        _dialog(place)
