"""The Lessons page's keys, and playing the run when its answer is revealed, or winding it back when it is hidden.

A Streamlit button's own shortcut is ignored while any input has the focus, so a clicker would stop working as soon as
the teacher touched the dial.
"""

import streamlit as st

_SCRIPT = """
const BUTTONS = { pagedown: "next", n: "next", pageup: "previous", p: "previous", a: "reveal" };
let waiting = null; // the slide whose question is open
let answered = null; // the slide whose answer is showing

function onKey(event) {
  const { key, target } = event;
  const name = BUTTONS[key?.toLowerCase()];
  const typing = target.matches("textarea, select, input:not([type=range], [type=checkbox], [type=radio])");
  if (!name || event.ctrlKey || event.metaKey || event.altKey || (typing && key.length === 1)) return;
  const button = document.querySelector(`.st-key-lesson-${name} button`);
  if (!button) return;
  event.preventDefault();
  event.stopPropagation();
  target.blur(); // the arrows and Space go back to the player
  if (!event.repeat) button.click();
}

function playOn() {
  const play = document.querySelector(".gd-player .gd-play");
  const scrubber = document.querySelector(".gd-player .gd-transport input");
  if (play?.textContent === "Play" && scrubber.value !== scrubber.max) play.click();
}

function rewind() {
  const scrubber = document.querySelector(".gd-player .gd-transport input");
  if (!scrubber) return;
  scrubber.value = 0;
  scrubber.dispatchEvent(new Event("input"));
}

export default function ({ data: { slide, revealed, plays } }) {
  document.addEventListener("keydown", onKey, true);
  if (plays && revealed && waiting === slide) playOn();
  if (plays && !revealed && answered === slide) rewind();
  [waiting, answered] = revealed ? [null, slide] : [slide, null];
  return () => document.removeEventListener("keydown", onKey, true);
}
"""


def lesson_keys(slide: str, revealed: bool, plays: bool) -> None:
    """`slide` is any text that tells this slide from the others."""
    component = st.components.v2.component("gdviz_lesson_keys", js=_SCRIPT, isolate_styles=False)
    component(key="lesson-keys", data={"slide": slide, "revealed": revealed, "plays": plays})
