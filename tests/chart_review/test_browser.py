"""The app in a real Chromium, served by the real command. Where a keyboard can do it, the keyboard does."""

import csv
import io
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from pypdf import PdfReader

from es_psych_concepts.workflows.chart_review import samples

pytestmark = pytest.mark.real
INSOMNIA = "/patients?kind=mentions&label=insomnia"
LEAFLET = "Folleto 7 del hospital, insomnio."


@pytest.fixture
def visit(browser):
    """Opens a tab on a running app. No script may fail, and nothing may be asked of another address."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 700}, locale="es-CO"), []
    context.set_default_timeout(60_000)

    def visit(running, address=""):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page.goto(running.address)
        if address:
            page.goto(running.origin + address)
        return page

    yield visit
    context.close()
    assert faults == []


def press(page, *keys):
    """At once, and then wait until the panel has dealt with them all."""
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector("#panel:not([aria-busy=true])")


def go(page, key):
    with page.expect_event("load"):
        page.keyboard.press(key)


def tab_to(page, selector):
    for _ in range(40):
        if page.locator(selector).first.evaluate("each => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {selector}")


def test_from_a_new_file_to_the_tables_without_a_terminal(tmp_path, start, visit):
    export = tmp_path / "exportación.csv"
    rows = "Paciente;Fecha;Evolución\n007;01/02/2024;Refiere ideación suicida.\n008;03/02/2024;(CLOB)\n"
    export.write_text(rows, encoding="cp1252")
    page = visit(start(tmp_path / "new.sqlite"))
    assert "key" not in page.url
    page.on("filechooser", lambda chooser: chooser.set_files(export))
    tab_to(page, "[type=file]")
    page.keyboard.press("Space")
    assert "el día o el mes" in page.inner_text("[role=alert]")
    tab_to(page, "[name=date_order]")
    page.keyboard.press("ArrowDown")
    tab_to(page, "#go")
    page.keyboard.press("Enter")
    assert page.inner_text("#as-read tbody tr").split()[:4] == ["007", "1", "feb", "2024"]
    tab_to(page, "#go")
    page.keyboard.press("Enter")
    page.wait_for_selector("#job progress, #filter")
    page.wait_for_selector("#filter")
    assert "1 paciente, 2 notas" in page.inner_text("h1")

    tab_to(page, "#unread")
    go(page, "Enter")
    assert "exporte el texto mismo" in page.inner_text("table")
    tab_to(page, "text=Tablas")
    go(page, "Enter")
    tab_to(page, "text=Preparar las tablas")
    page.keyboard.press("Enter")
    page.wait_for_selector("#download:focus")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    table = zipfile.ZipFile(download.value.path()).read("patients_wide.csv").decode("utf-8-sig")
    found = [(row["patient_id"], row["suicidal_ideation"]) for row in csv.DictReader(io.StringIO(table))]
    assert found == [("007", "affirmed"), ("008", "")]


def test_the_example_opens_and_its_timeline_leads_to_the_evidence(tmp_path, start, visit):
    page = visit(start(tmp_path / "example.sqlite", "--example"))
    page.wait_for_selector("#filter")
    page.keyboard.press("/")
    page.keyboard.type("SERTRA")
    go(page, "Enter")
    press(page, "ArrowRight")
    assert "50 mg/día" in page.inner_text("#about")
    go(page, "v")
    page.go_back()
    page.wait_for_selector(".evidence mark.chosen")
    go(page, "v")
    assert page.inner_text(".note mark.chosen") == "sertralina"
    assert page.inner_text(".timeline tr:has-text('PHQ-9')").split() == ["PHQ-9", "21", "18", "13", "8", "3"]
    page.click(".timeline tr:has-text('Ideación suicida') .negated")
    page.wait_for_selector("#about:has-text('Negado por «Niega»')")
    page.click("#language")
    assert page.inner_text("h1") == "Patient 1041" and "Suicidal ideation" in page.inner_text(".timeline")


def test_deciding_and_undoing_by_keyboard(study, start, visit):
    page = visit(start(study.path), INSOMNIA)
    press(page, "r", "3")
    assert study.query("SELECT * FROM decisions") == []  # nothing was chosen
    tab_to(page, "#reviewer input")
    with page.expect_response("**/reviewer"):
        page.keyboard.type("Dra. Peña\n")
    press(page, "j", "r", "6", "c")
    assert study.statuses("insomnia") == {"ana": "affirmed", "cid": "denied"}
    assert study.query("SELECT verdict, reviewer FROM decisions") == [
        (each, "Dra. Peña") for each in ("rejected", "changed", "confirmed")
    ]
    assert page.inner_text(".tabs [aria-current] b") == "1" and "negado" in page.inner_text(
        ".case:has-text('cid') header"
    )
    press(page, "z", "z")
    assert study.statuses("insomnia") == {"ana": "affirmed", "cid": "affirmed"}
    press(page, "k")
    assert "Rechazado por Dra. Peña" in page.inner_text("#about")

    page.click("text=Decisiones")
    tab_to(page, "button:text('Deshacer')")
    go(page, "Enter")
    assert study.statuses("insomnia")["bea"] == "affirmed" and page.locator(".undone").count() == 3


def test_words_are_added_at_their_place_whatever_the_note_holds(study, start, visit):
    text = "😀 <img src=x onerror=alert(1)>\r\nInsomnio.\r\n\r\nAnda nerviosísima y se pasa la noche EN VELA."
    study.add(n7=("fay", "2024-05-01", text))
    page = visit(start(study.path), "/record/6")
    assert "<img src=x" in page.inner_text(".note") and not page.locator("main img").count()
    word = page.evaluate("""() => {
        const node = document.querySelector(".note .text").lastChild, range = new Range();
        const start = node.data.indexOf("nerviosísima");
        range.setStart(node, start + 2), range.setEnd(node, start + 4);
        return range.getBoundingClientRect().toJSON();
    }""")
    page.mouse.dblclick(word["x"], word["y"] + word["height"] / 2)
    press(page, "a")
    page.keyboard.type("ansie")
    press(page, "Enter")
    press(page, "a")
    for typed in ("noche en vela", "insom"):
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    press(page, "ArrowDown", "Tab", "Enter")
    study.write()
    added = [row for row in study.table("mentions", "text", "concept", "historical", "review") if row[-1]]
    assert added == [("nerviosísima", "anxiety", "0", "added"), ("noche EN VELA", "insomnia", "1", "added")]
    assert "Ansiedad" in page.inner_text(".timeline")


def test_a_template_is_corrected_once_by_keyboard(study, start, visit):
    running = start(study.path)
    page = visit(running, "/templates")
    assert page.inner_text("tbody tr").split()[-4:-1] == ["2", "3", "3"]
    go(page, "e")
    page.keyboard.press("r")
    assert "cambia a 2 pacientes" in page.inner_text("label:has(:checked)")
    assert study.query("SELECT * FROM decisions") == []
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Cambió el estado de 2 pacientes")
    study.add(n7=("fay", "2024-06-01", LEAFLET))
    assert study.statuses("insomnia") == {"ana": "affirmed", "cid": "denied"}

    page.goto(f"{running.origin}/record/6")
    press(page, "j")
    assert "Rechazado con su plantilla" in page.inner_text("#about")
    go(page, "t")
    page.keyboard.press("z")
    page.wait_for_selector("text=Se deshizo")
    assert set(study.statuses("insomnia").values()) == {"affirmed"}


def test_a_decision_whose_note_changed_is_put_before_her(study, start, visit):
    study.decide("n5", "ansiedad", "anxiety", "rejected")
    study.add(n5=("dan", "2024-01-13", "Nunca tuvo ansiedad."))
    page = visit(start(study.path))
    tab_to(page, ".alert")
    go(page, "Enter")
    assert "Tiene ansiedad" in page.inner_text(".logged") and "ya no se aplica" in page.inner_text(".logged")
    tab_to(page, "button:text('Descartar')")
    go(page, "Enter")
    assert not page.locator(".alert").count()


def test_a_blind_validation_by_keyboard_and_all_of_its_report_on_paper(study, start, visit):
    page = visit(start(study.path), INSOMNIA)
    tab_to(page, "main a:text('Validar')")
    go(page, "Enter")
    tab_to(page, "text=Sortear la muestra")
    go(page, "Enter")
    for drawn in study.do(samples.samples)[0].patients:
        assert drawn.patient_id in page.inner_text("h1") and not page.locator("main .badge, mark:not(.plain)").count()
        go(page, "s" if drawn.patient_id in ("ana", "eva") else "n")
    figures = [page.inner_text(f"#{each} b") for each in ("ppv", "sensitivity", "specificity", "prevalence")]
    assert [each.split()[0] for each in figures] == ["33,3", "50,0", "33,3", "40,0"]

    paper = "".join("".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages)
    paper = paper.replace("ﬁ", "fi")
    cells = page.locator("main th, main td, #methods").all_inner_texts()
    assert len(cells) == 43 and [each for each in cells if "".join(each.split()) not in paper] == []
    assert "Pacientebea" not in paper and "Explorar" not in paper


def test_two_tabs_a_busy_file_and_a_kill_lose_no_decision(study, start, visit):
    running = start(study.path)
    one, other = visit(running, INSOMNIA), visit(running, "/patients?kind=mentions&label=anxiety")
    with closing(sqlite3.connect(study.path)) as command:
        command.execute("BEGIN EXCLUSIVE")
        for page in (one, other):
            page.keyboard.press("j")
            page.keyboard.press("r")
        one.wait_for_selector("#said:has-text('Esperando')")
    press(one)
    press(other)
    running.kill()
    press(one, "r", "r")
    assert "no se haya guardado" in one.inner_text("#said") and one.locator("mark.rejected").count() == 1

    page = visit(start(study.path), "/decisions")
    assert page.locator(".logged").count() == 2
    assert "bea" not in study.statuses("insomnia") and "dan" not in study.statuses("anxiety")


def test_a_page_on_another_port_cannot_use_her_cookie(study, start, visit, tmp_path):
    running = start(study.path)
    page = visit(running)
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text(
        f'<form method="post" action="{running.origin}/search"><input name="id" value="ana"><button>Go</button></form>'
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        with page.expect_response("**/search") as answer:
            page.click("button")
        site.shutdown()
    assert answer.value.status == 403
