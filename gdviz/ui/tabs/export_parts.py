"""The headings and buttons that the Export tab's cards share."""

from collections.abc import Callable
from html import escape

import streamlit as st

SAVE_ICON = ":material/download:"
# Browsers offer `navigator.clipboard`, which is all that `st.code` tries, only on https and on this machine.
_COPY_BUTTON = """
export default function ({ parentElement, data }) {
  const button = parentElement.querySelector(".gd-copy");
  const bySelecting = () => {
    const box = Object.assign(document.createElement("textarea"), { value: data.text, className: "gd-unseen" });
    button.after(box);
    box.select();
    const copied = document.execCommand("copy");
    box.remove();
    button.focus();
    return copied;
  };
  button.textContent = data.label;
  button.onclick = async () => {
    const copied = await (navigator.clipboard?.writeText(data.text).then(() => true, bySelecting) ?? bySelecting());
    button.textContent = copied ? "✓ Copied" : "Select it by hand";
    setTimeout(() => { button.textContent = data.label; }, 2000);
  };
}
"""


def heading(text: str) -> None:
    st.html(f'<div class="gd-export-heading" role="heading" aria-level="3">{escape(text)}</div>')


def download(label: str, build: Callable[[], bytes], name: str, mime: str, key: str | None = None) -> None:
    st.download_button(label, build, name, mime, key, on_click="ignore", icon=SAVE_ICON)


def copy_button(what: str, text: str) -> None:
    markup = '<button type="button" class="gd-copy" aria-live="polite"></button>'
    button = st.components.v2.component("gdviz_copy", html=markup, js=_COPY_BUTTON, isolate_styles=False)
    button(key=f"copy-{what}", data={"label": f"Copy {what}", "text": text}, width="content")


def copyable(what: str, text: str, language: str | None = None) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.code(text, language=language, wrap_lines=True)
        copy_button(what, text)
