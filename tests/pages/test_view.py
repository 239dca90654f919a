import re
from datetime import date

import pytest
from click.testing import CliRunner
from lxml import html

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.pages import Mark, segments
from es_psych_concepts.io.readers import Note
from es_psych_concepts.workflows.view.page import view_page
from es_psych_concepts.workflows.view.selection import Selection, chosen_notes

HOSTILE = '</div><script>document.title = "run"</script><img src=x> {{ 1 + 1 }} 😀 Niega insomnio.'


def test_marks_may_overlap():
    first, second = Mark(0, 4), Mark(2, 6)
    assert segments("abcdefg", [first, second]) == [
        ("ab", [first], []),
        ("cd", [first, second], [first]),
        ("ef", [second], [second]),
        ("g", [], []),
    ]


def page_of(nlp, notes, concepts=(), limit=10, language="es"):
    return html.fromstring(view_page(Selection(nlp, notes, concepts, limit), language))


def words(element):
    return " ".join(element.text_content().split())


def note_ids(page):
    return [words(title).split()[1] for title in page.xpath("//article/h3")]


def test_text_stays_text(nlp):
    page = page_of(nlp, [Note('"><img>', HOSTILE, "'><img>")])
    assert page.xpath("//details//*[@class='text']")[0].text_content() == HOSTILE
    assert not page.xpath("//img | //main//script | //*[@src] | //*[@href][not(starts-with(@href, '#chart-'))]")
    assert [(mark.text, mark.get("class")) for mark in page.xpath("//details//mark")] == [
        ("Niega", "cue"),
        ("insomnio", "negated"),
    ]


@pytest.mark.parametrize(
    ("language", "reason"), [("es", "Insomnio — negado por «Niega»"), ("en", "Insomnia — negated by “Niega”")]
)
def test_a_note_shows_its_evidence_and_the_reason_in_words(nlp, language, reason):
    page = page_of(nlp, [Note("1", "Llega con ansiedad. Niega insomnio. Se cita.")], ["insomnia"], language=language)
    assert [words(each) for each in page.find_class("evidence")[0]] == ["Niega insomnio.", reason]
    assert page.get("lang") == language and not re.search(r"\w\.[0-9a-f]{6}\b", html.tostring(page.body).decode())


def test_a_sentence_that_runs_on_is_cut_between_words(nlp):
    text = "CAMINA POR LA SALA " * 40 + "CON INSOMNIO " + "CAMINA POR LA SALA " * 40
    shown = words(page_of(nlp, [Note("1", text)]).find_class("evidence")[0])
    assert len(shown) < 320 and set(shown.split()) == {"…", *text.split()}


def test_patients_with_the_concept_come_first_and_their_notes_by_date(nlp):
    notes = [
        Note("a", "Niega insomnio.", "P1", date(2020, 1, 1)),
        Note("b", "Insomnio.", "P10"),
        Note("c", "Insomnio.", "P10", date(2021, 1, 1)),
        Note("d", "Sin insomnio.", "P10", date(2019, 1, 1)),
        Note("e", "Insomnio.", "P2"),
    ]
    assert note_ids(page_of(nlp, notes, ["insomnia"])) == ["e", "d", "c", "b", "a"]


def test_denials_do_not_crowd_out_affirmed_or_failed_notes_and_the_rest_is_counted(nlp):
    notes = [Note(f"no{n}", "Niega insomnio.") for n in range(4)]
    notes += [Note("none", "Llega."), Note("yes", "Insomnio."), Note("bad", failure="it is RTF")]
    page = page_of(nlp, notes, ["sleep_disturbance"], limit=2, language="en")
    assert note_ids(page) == ["yes", "no0"]
    assert "3 notes do not fit on this page. affirmed: 0 denied: 3" in words(page.get_element_by_id("left-out"))
    assert "affirmed: 1 denied: 4 only mentioned: 0 not mentioned: 1" in words(page.get_element_by_id("summary"))
    assert "it is RTF" in words(page.get_element_by_id("unread"))

    page = page_of(nlp, notes, limit=2, language="en")
    assert "4 notes do not fit" in words(page.get_element_by_id("left-out"))
    assert "1 note could not be read" in words(page.get_element_by_id("unread"))


def test_a_failed_row_without_a_patient_may_be_anyones():
    notes = [Note("1", "Llega.", "P1"), Note("2", "Llega.", "P2"), Note("3", failure="its row is broken")]
    assert [note.id for note in chosen_notes(notes, ["P1"], [])] == ["1", "3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [("--patient ab1", "Did you mean --patient AB1?"), ("--note 1 --note 9", "no note with the id '9'")],
)
def test_an_id_that_no_note_has_is_named(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").write_text("note_id,patient_id,text\n1,AB1,Refiere insomnio.\n")
    result = CliRunner().invoke(main, f"view notes.csv --out page.html {options}")
    assert result.exit_code == 1 and message in result.output and not (tmp_path / "page.html").exists()


@pytest.mark.real
def test_the_page_filters_in_a_browser_and_loads_nothing(browser, tmp_path):
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", lambda error: events.append(error))

    def view(name, *options):
        arguments = ["view", str(ASSETS / "examples" / "notes.xlsx"), "--out", str(tmp_path / name), *options]
        assert CliRunner().invoke(main, arguments).exit_code == 0
        page.goto((tmp_path / name).as_uri())

    def visible():
        return [title.split()[1] for title in page.locator("article:visible h3").all_text_contents()]

    view("all.html")
    page.select_option("#concept", "suicidal_ideation")
    page.select_option("#status", "denied")
    page.fill("#search", "PANICO")
    assert visible() == ["0002", "0019"]
    assert page.locator(".evidence:visible").count() == 2 and page.locator("nav a:visible").count() == 1

    view("one.html", "--concept", "suicidal_ideation")
    page.select_option("#status", "affirmed")
    assert visible() == ["0001", "0004", "0010"]
    page.check("#whole")
    assert page.locator(".whole .text:visible").count() == 3
    assert events == [(tmp_path / name).as_uri() for name in ("all.html", "one.html")]
