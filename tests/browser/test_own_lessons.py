"""A teacher writes a lesson on their own table, saves it, and opens it somewhere else."""

from playwright.sync_api import expect

from gdviz.lessons.opening import read_course

MARKS = "pupil,hours,mark\n" + "".join(f"P{i},{1 + i * 7 % 11},{40 + i * 7 % 11 * 4 + i % 5}\n" for i in range(40))
MARKUP = "![](seen.png) <img src=seen.png>"  # rendered, either would ask this server for a file


def test_a_lesson_is_written_edited_saved_and_opened(page, server, tmp_path):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def write(label, text):
        page.get_by_label(label, exact=True).fill(text)

    def saved(button):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    def upload(path):
        page.locator(".st-key-upload input[type=file]").set_input_files(path)

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.emulate_media(reduced_motion="reduce")
    (table := tmp_path / "marks.csv").write_text(MARKS)
    page.goto(server)
    upload(table)
    page.locator(".gd-aim", has_text="mark =").wait_for()
    page.get_by_role("tab", name="Export").click()
    page.get_by_text("It leaves out 1 unused column.").wait_for()
    write("Title", MARKUP)
    write("Text", "Hours *pay*.")
    view = saved("Save this view")  # with the text not yet sent
    assert read_course(view)[0].slides[0].text == "Hours *pay*."

    page.get_by_text("Make it a slide").click()
    write("Question", "Do they?")
    write("Answer", "Yes.")
    for number in (1, 2):
        press("Add as a slide")
        page.get_by_text(f"Added as slide {number} of “My lesson”.").wait_for()
    press("See it in Lessons")
    press("Edit or save")
    page.locator(".st-key-lesson-boxes").wait_for()
    expect(page.locator(".st-key-export-words")).to_have_count(0)
    write("Title", "First")
    press("Up")
    rows = page.locator(".st-key-lesson-list-slides button")
    expect(rows).to_have_text(["1 First", f"2 {MARKUP}"])
    page.reload()
    expect(rows).to_have_text(["1 First", f"2 {MARKUP}"])
    lessons = saved("Save your lessons")

    page.evaluate("window.addEventListener('pagehide', () => sessionStorage.clear())")  # a new visitor
    page.goto(server)
    upload(view)
    expect(page.locator(".gd-conclusion")).to_have_text(f"{MARKUP}Hours pay.", use_inner_text=False)
    expect(page.locator(".gd-conclusion")).to_be_visible()
    page.locator(".gd-aim", has_text="mark =").wait_for()
    upload(lessons)
    page.locator(".gd-slide-title h2", has_text="First").wait_for()
    expect(page.locator(".st-key-lesson-list-own button")).to_have_count(1)
    press("Next")
    expect(page.locator(".gd-question")).to_have_text("Do they?")
    expect(page.locator(".gd-answer p")).to_be_hidden()
    press("Next")
    expect(page.locator(".gd-answer p")).to_be_visible()
    assert not [url for url in asked if "seen" in url]
