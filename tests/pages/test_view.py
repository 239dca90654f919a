import shutil

import pytest
from click.testing import CliRunner
from lxml import html

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.pages import Mark, segments
from es_psych_concepts.io.readers import Note
from es_psych_concepts.workflows.view import view_page

HOSTILE = '</div><script>document.title = "run"</script><img src=x> {{ 1 + 1 }} 😀 Niega insomnio.'


def test_marks_may_overlap():
    first, second = Mark(0, 4), Mark(2, 6)
    assert segments("abcdefg", [first, second]) == [
        ("ab", [first], []),
        ("cd", [first, second], [first]),
        ("ef", [second], [second]),
        ("g", [], []),
    ]


def test_text_stays_text(nlp):
    page = html.fromstring(view_page(nlp, [Note('"><img>', HOSTILE)], set(), 10)[0])
    assert page.find_class("text")[0].text_content() == HOSTILE
    assert not page.xpath("//img | //main//script | //*[@src or @href]")
    assert [(mark.text, mark.get("class")) for mark in page.xpath("//main//mark")] == [
        ("Niega", "cue"),
        ("insomnio", "negated"),
    ]


def test_a_selection_keeps_failed_notes_and_says_that_it_was_cut(nlp):
    notes = [Note("1", "Llega."), Note("2", failure="it is RTF"), Note("3", "Insomnio."), Note("4", "Insomnio.")]
    page, shown, is_cut = view_page(nlp, notes, {"sleep_disturbance"}, 2)
    assert [each.note.id for each in shown] == ["2", "3"] and is_cut
    assert "it is RTF" in page and "more notes than fit" in page


@pytest.mark.real
def test_the_page_filters_in_a_browser_and_loads_nothing(tmp_path):
    from playwright.sync_api import sync_playwright

    out = tmp_path / "notes.html"
    assert CliRunner().invoke(main, ["view", str(ASSETS / "examples" / "notes.csv"), "--out", str(out)]).exit_code == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium").new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(out.as_uri())
        page.select_option("#concept", "suicidal_ideation")
        page.select_option("#status", "denied")
        page.fill("#search", "PANICO")
        assert [title.split()[1] for title in page.locator("article:visible h2").all_text_contents()] == [
            "0002",
            "0019",
        ]
        assert events == [out.as_uri()]
