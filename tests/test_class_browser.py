"""The report of a class of 70, in Chromium."""

import shutil
import subprocess

import pytest
from class_downloads import as_written, judge_with, run, worth, write

from tools.bank import course

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("chromium") and shutil.which("pdftotext")),
        reason="it needs chromium and pdftotext (poppler-utils)",
    ),
]

FIRST = ["Hui", "José", "Łukasz", "Ann", "Zoë", "Omar", "Priya", "Chen", "Søren"]
LAST = ["Silva", "Muñoz", "Wójcik", "Lee", "O'Neil", "Haddad", "Rao", "Kim"]
PEOPLE = dict(enumerate((f"{last}, {first}" for last in LAST for first in FIRST), 3000))
LATE, ABSENT = [3004, 3040], [3070, 3071]


@pytest.fixture(params=[7, len(course.names)], ids=["a week", "the whole course"])
def names(request):
    return course.names[: request.param]


@pytest.fixture
def page(tmp_path, monkeypatch, names):
    from playwright.sync_api import sync_playwright

    judge_with(monkeypatch, as_written)
    files = {}
    for id, name in PEOPLE.items():
        start = "".join(filter(str.isalpha, name.lower())) + "_LATE" * (id in LATE)
        for exercise in [] if id in ABSENT else names[id % 2 :]:
            files[f"{start}_{id}_9{id}_{exercise}.py"] = worth((id - 3000) / 8)
    export = "".join(f'"{name}",{id},A,\n' for id, name in PEOPLE.items())
    write(tmp_path, {"export.csv": f"Student,ID,Section,HW (8)\n{export}".encode()})
    run(
        write(tmp_path / "c.zip", files), tmp_path / "out", names, gradebook=tmp_path / "export.csv"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 800, "height": 500})
        page.goto((tmp_path / "out/report.html").as_uri())
        yield page
        browser.close()


def shown(page):
    return page.locator("#marks tbody tr:visible th").all_inner_texts()


def sort_by(page, title):
    page.locator("#marks thead").get_by_role("button", name=title).click()


def test_search_sort_open_and_print(page, names, tmp_path):
    from playwright.sync_api import expect

    search = page.get_by_role("searchbox")
    for words, found in [("hui silva", 3000), ("LUKASZ  wojcik", 3020), ("Søren, Kim", 3071)]:
        search.fill(words)
        assert shown(page) == [PEOPLE[found]]
    search.fill("nobody")
    assert shown(page) == [] and "No student matches" in page.locator("output").inner_text()
    search.fill("")

    for _ in ("ascending", "descending"):
        sort_by(page, "Late")
        assert set(shown(page)[:2]) == {PEOPLE[id] for id in LATE}
    sort_by(page, "Total")
    sort_by(page, "Total")
    assert shown(page)[0] == PEOPLE[3068] and shown(page)[-2:] == [PEOPLE[id] for id in ABSENT]
    first_marks = page.locator("[data-key$='_3000'] td, [data-key$='_3001'] td")
    assert first_marks.and_(page.locator(":nth-child(4)")).all_inner_texts() == ["–", "0"]
    page.locator(".scroll").evaluate("table => table.scrollLeft = table.scrollWidth")
    expect(page.locator("#marks thead .total")).to_be_in_viewport(ratio=1)

    search.fill("silva")
    order = shown(page)
    page.locator("#marks").get_by_role("link", name="Silva, José").click()
    pane = page.locator("dialog main")
    pane.evaluate("pane => pane.scrollTop = 900")
    page.keyboard.press("Tab")
    assert pane.evaluate("pane => pane.scrollTop") == 900
    expect(page.locator("dialog h1")).to_be_in_viewport()
    page.get_by_role("link", name="Their feedback page").click()
    expect(page.locator("h1")).to_have_text("Feedback for Silva, José")
    page.go_back()
    expect(page.locator("dialog h1")).to_contain_text("Silva, José")
    assert (search.input_value(), shown(page)) == ("silva", order)

    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"])
    table = printed.decode().partition("A dash is")[2]
    assert {"Student", "Total", "Id", "Late", "Notes", *names} <= set(table.split())
    for id, name in PEOPLE.items():
        row = table.partition(name)[2].split()[: 2 + len(names)]
        last = "–" if id in ABSENT else f"{round((id - 3000) / 8, 2):g}"
        assert (row[1], row[-1]) == (str(id), last)
