import io
import json
import re
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import httpx
import openpyxl
import psutil
import pytest
from click.testing import CliRunner
from lxml import html

import es_psych_concepts
from es_psych_concepts.app.guard import Guard
from es_psych_concepts.app.server import create_app
from es_psych_concepts.app.workspace import Workspace
from es_psych_concepts.cli import main
from es_psych_concepts.core.texts import text_table
from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.chart_review import deciding, samples
from es_psych_concepts.workflows.cohort.adding import add_notes
from es_psych_concepts.workflows.spec import PipelineSpec

INSOMNIA = "/patients?kind=mentions&label=insomnia"
SCRIPT = {"X-Requested-With": "fetch"}
HEADER = "note_id,patient_id,date,text\n"


class Visitor:
    def __init__(self, workspace):
        self.workspace, self.guard = workspace, Guard()
        self.app = create_app(workspace, self.guard)
        self.client = self.app.test_client()
        self.client.get(f"/static/app.css?key={self.guard.key}").close()

    def page(self, address, status=200, **options):
        """With `data`, it is posted. A job is waited for."""
        method = "POST" if "data" in options else "GET"
        response = self.client.open(address, method=method, follow_redirects=True, **options)
        if b'id="job"' in response.data:
            assert self.workspace.job.ends_within(120)
            return self.page(response.request.full_path, status)
        assert response.status_code == status, response.text
        return html.fromstring(response.text)

    def text(self, address, status=200, **options):
        return " ".join(self.page(address, status, **options).text_content().split())

    def upload(self, content, name="notas.csv", status=200):
        data = content if isinstance(content, bytes) else content.encode()
        return self.page("/add", status, data={"export": (io.BytesIO(data), name)})

    def submit(self, page, **changes):
        fields = {}
        for name, value in page.get_element_by_id("settings").form_values():
            fields.setdefault(name, []).append(value)
        return self.page("/add/check", data=fields | changes)


@pytest.fixture
def visitor(study):
    with Workspace(study.path) as workspace:
        yield Visitor(workspace)


def places(page):
    return [json.loads(each) for each in page.xpath("//@data-place")]


def test_every_address_needs_the_key_or_its_cookie(visitor):
    stranger = visitor.app.test_client()
    for rule in [*visitor.app.url_map.iter_rules(), "/nowhere"]:
        address = re.sub(r"<any.*?>", "undo", str(rule))
        address = re.sub(r"<.*?>", "1", address)
        for method in ("GET", "POST"):
            for query in ("", "?key=", "?key=ñ", f"?key={visitor.guard.key[:-1]}"):
                response = stranger.open(address + query, method=method)
                assert response.status_code == 403 and "Set-Cookie" not in response.headers
    cookie = stranger.get(f"/?key={visitor.guard.key}").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and visitor.guard.key not in cookie
    assert stranger.get("/").status_code == 200


def test_the_key_on_the_browsers_command_line_works_once(visitor):
    address = f"/?key={visitor.guard.ticket()}"
    assert [visitor.app.test_client().get(address).status_code for _ in range(2)] == [200, 403]


@pytest.mark.parametrize(
    "headers",
    [
        *({"Host": host} for host in ("example.org", "localhost.example.org", "localhost:81", "127.0.0.1:81")),
        *({"Origin": origin} for origin in ("http://example.org", "http://localhost:81", "null")),
        *({"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")),
        {"Referer": "http://localhost.example.org/"},
    ],
)
def test_other_hosts_and_other_sites_are_refused_even_with_the_key(study, visitor, headers):
    fields = places(visitor.page(INSOMNIA))[0] | {"choice": "rejected"}
    assert visitor.client.get(f"/?key={visitor.guard.key}", headers=headers).status_code == 403
    assert visitor.client.post(f"/decisions?key={visitor.guard.key}", data=fields, headers=headers).status_code == 403
    assert study.query("SELECT * FROM decisions") == []


@pytest.mark.parametrize("language", ["es", "en"])
def test_no_page_that_a_link_leads_to_is_broken_cached_or_has_a_notes_words_in_its_address(study, visitor, language):
    markup = "<script>zorzal()</script>"
    study.add(**{f"{markup}1": (markup, "", f"{markup} insomnio {{{{7*7}}}}"), "n8": ("ana", "2024-03-01", "(CLOB)")})
    study.decide("n3", "insomnio", "insomnia", "rejected")
    study.do(samples.draw, ("medications", "sertraline"), (2, 2), markup)
    visitor.client.set_cookie("language", language)
    waiting, seen, shown = ["/"], {"/"}, ""
    while waiting:
        response = visitor.client.get(address := waiting.pop(), follow_redirects=True)
        assert response.status_code == 200, address
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
        content = response.text
        response.close()
        if response.mimetype != "text/html":
            continue
        page = html.fromstring(content)
        shown += page.text_content()
        assert not page.xpath("//script[not(@src)] | //*[@style]")
        addresses = page.xpath("//@href | //@src | //@data-source")
        for each in [*addresses, *page.xpath("//@action | //title/text()")]:
            assert not re.search(r"zorzal|\b(ana|bea|cid)\b|[Ff]olleto|//", each)
        # Of the many drugs that no note names, one will do.
        new = {each.partition("#")[0] or "/" for each in addresses if "language=" not in each} - seen
        seen |= new
        waiting += [each for each in new if not re.search("kind=medications&label=(?!sertraline|lithium)", each)]
    assert f"{markup} insomnio {{{{7*7}}}}" in shown
    assert {each.split("?")[0].split("/")[1] for each in seen} >= {"record", "templates", "validation", "problems"}


def test_the_language_is_the_browsers_until_she_switches(visitor):
    assert "Explore" in visitor.text("/", headers={"Accept-Language": "fr, en-GB;q=0.8, es;q=0.5"})
    assert "Negado por «Niega»" in visitor.text("/record/0", headers={"Accept-Language": "es-CO, en;q=0.8"})
    visitor.page("/?language=en")
    assert "Negated by “Niega”" in visitor.text("/record/0", headers={"Accept-Language": "es"})


@pytest.mark.parametrize(
    "address",
    [
        *("/record/99", f"/record/{10**30}", "/patients?kind=notes&label=x", f"{INSOMNIA}&status=x", "/templates/5"),
        *(
            "/templates?at=-1",
            "/validation/1",
            "/static/..%2Fserver.py",
            "/patients/99?kind=mentions&label=insomnia&status=x",
        ),
    ],
)
def test_an_address_that_leads_nowhere_says_so(visitor, address):
    assert "no existe" in visitor.text(address, 404)


def test_a_fault_puts_no_text_in_the_log_or_the_page(visitor, monkeypatch, caplog):
    monkeypatch.setattr("es_psych_concepts.app.exploring.record_of", lambda cohort, note: int(cohort.note(note).text))
    assert "insomnio" not in visitor.text("/record/0", 500)
    assert "ValueError" in caplog.text and "insomnio" not in caplog.text


def test_paging_while_deciding_skips_no_patient(study, visitor, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.app.exploring.PATIENTS_PER_PAGE", 1)
    address, met = INSOMNIA, []
    while address and len(met) < 3:
        page = visitor.page(address)
        met += page.xpath("//article//h2/a/text()")
        visitor.client.post("/decisions", data=places(page)[0] | {"choice": "confirmed"})
        address = next(iter(page.xpath("//a[@rel='next']/@href")), None)
    assert met == ["Paciente bea", "Paciente cid", "Paciente ana"]


def test_a_long_record_is_paged_by_date_and_its_timeline_grows_coarser(study, visitor):
    days = [f"20{year}-{month:02}-15" for year in (23, 22, 21, 20) for month in range(12, 0, -1)]
    study.add(**{f"x{day}": ("fay", day, "Con insomnio.") for day in days}, x0=("fay", "", "Sin insomnio."))
    first = visitor.page("/search", data={"id": "x2020-01-15"})
    second = visitor.page(first.xpath("//a[@rel='next']/@href")[0])
    ids = [each.split()[-1] for page in (first, second) for each in page.xpath("//article/h2/small/text()")]
    assert ids == [*(f"x{day}" for day in sorted(days)), "x0"]
    columns = [each.text_content().strip() for each in first.xpath("//thead//th")]
    assert columns == ["2020", "2021", "2022", "2023", "sin fecha"]


def test_while_a_job_runs_a_decision_is_told_to_wait_and_the_job_can_be_stopped(study, visitor, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.app.progress.PATIENCE_SECONDS", 0.01)
    fields = places(visitor.page(INSOMNIA))[0] | {"choice": "rejected"}

    def endless(report):
        while not Event().wait(0.01):
            report("notes", 3, 10)

    job = visitor.workspace.start("add", endless)
    assert visitor.client.post("/decisions", data=fields, headers=SCRIPT).status_code == 503
    assert "3 de 10" in visitor.client.get("/progress/state").json["said"]
    visitor.client.post("/progress/stop")
    assert job.ends_within(5) and visitor.client.post("/decisions", data=fields, headers=SCRIPT).json == {"decision": 1}


def test_another_command_on_the_file_makes_a_decision_wait(study, visitor, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.workflows.cohort.file.WAIT_SECONDS", 0.01)
    fields = places(visitor.page(INSOMNIA))[0] | {"choice": "rejected"}
    with closing(sqlite3.connect(study.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert visitor.client.post("/decisions", data=fields, headers=SCRIPT).status_code == 503


def test_a_template_is_not_applied_if_it_would_change_other_patients_than_she_was_shown(study, visitor):
    address = f"/templates/{study.key('n3')}"
    assert "rejected 2" in visitor.page(address).xpath("//input/@value")
    study.decide("n3", "insomnio", "insomnia", "confirmed")
    assert "no está al día" in visitor.text(address, 409, data={"choice": "rejected 2"})
    assert "estado de 1 paciente" in visitor.text(address, data={"choice": "rejected 1"})


def test_the_tables_are_downloaded_with_her_options_and_never_out_of_date(study, visitor):
    visitor.page("/tables", data={"period": "year", "min_dates": "2"})
    archive = zipfile.ZipFile(io.BytesIO(visitor.client.get("/tables/download").data))
    assert "periods.csv" in archive.namelist() and b"bea,insomnia,other" in archive.read("patients.csv")
    assert not [each for each in study.folder.glob("*-temporary/**/*") if each.is_file()]
    study.decide("n3", "insomnio", "insomnia", "rejected")
    assert "Prepárelas de nuevo" in visitor.text("/tables/download", 409)
    assert "fechas" in visitor.text("/tables", 409, data={"since": "2025-01-01", "until": "2024-01-01"})


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        (f"{HEADER}1,a,01/02/2024,Insomnio.", "el día o el mes", {"date_order": "dmy"}),
        (f"{HEADER}1,a,2024-01-01,Uno.\n1,a,2024-01-02,Dos.", "en fila 2 y fila 3", {"duplicate_ids": "number"}),
        (f"{HEADER}1,07,2024-01-01,Uno.\n2,7,2024-01-02,Dos.", "el mismo paciente", {"patient_ids": "merge"}),
        (f"{HEADER}1,a,pronto,Uno.", "no tiene fechas completas", {"date_column": "none"}),
        ("paciente,a,b\n1,Uno,Dos", "Qué columna", {"text_columns": "b"}),
        ("texto,fecha_atencion,fecha_registro\nUno.,2024-01-01,2024-01-02", "ser la fecha", {"date_column": "none"}),
    ],
)
def test_the_readers_doubts_are_asked_in_spanish_and_settled_in_the_form(visitor, content, question, answer):
    page = visitor.upload(content)
    assert question in page.xpath("string(//*[@role='alert'])") and "temporary" not in page.text_content()
    assert page.xpath("//*[@class='asked']//@name")[0] in answer
    page = visitor.submit(page, **answer)
    assert page.get_element_by_id("go").text.startswith("Añadir") and page.xpath("//*[@id='as-read']//td")


def test_a_conflict_with_the_cohort_is_asked_too_and_the_upload_goes_once_it_is_added(study, visitor):
    page = visitor.submit(visitor.upload(f"{HEADER}n1,zoe,2024-05-01,Insomnio.", "../../año: 1.csv"))
    assert "con otro paciente" in page.text_content()
    assert [each.name for each in study.folder.glob("*-temporary/*/*")] == ["_.._año_ 1.csv"]
    page = visitor.submit(visitor.submit(page, duplicate_ids="number"))
    assert "Notas nuevas: 1." in page.text_content() and study.statuses("insomnia")["zoe"] == "affirmed"
    assert not list(study.folder.glob("*-temporary/*"))


def test_a_sheet_is_chosen_and_so_are_folders_as_patients(visitor):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, header in ((book.active, ["paciente", "texto"]), (book.create_sheet("Mayo"), ["historia", "evolución"])):
        sheet.append(header)
        sheet.append(["7", f"Refiere insomnio desde hace días, en {sheet.title}."])
    book.save(content)
    page = visitor.upload(content.getvalue(), "notas.xlsx")
    assert "tienen tablas distintas" in page.text_content()
    assert "en Mayo" in visitor.submit(page, sheet="Mayo").get_element_by_id("as-read").text_content()

    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("p1/a.txt", "Insomnio.")
        archive.writestr("p2/b.txt", "Ansiedad.")
    page = visitor.submit(visitor.upload(content.getvalue(), "notas.zip"), patient_column="folder")
    assert page.xpath("//*[@id='as-read']//td[1]/text()") == ["p1", "p2"]


def test_a_label_of_a_whole_note_is_shown_and_can_be_rejected(study, visitor):
    def label(cohort):
        with cohort.transaction():
            cohort.insert("labels", [(5, "anxiety")])
            deciding.settle(cohort, [5])

    study.do(label)
    assert "en qué palabras" in visitor.text("/patients?kind=mentions&label=anxiety")
    assert study.statuses("anxiety")["eva"] == "affirmed"
    visitor.client.post("/decisions", data=places(visitor.page("/record/5"))[0] | {"choice": "rejected"})
    assert "eva" not in study.statuses("anxiety") and "Rechazado" in visitor.text("/decisions")


def test_a_file_that_is_no_export_is_refused_by_its_cause(visitor):
    assert "Guárdelo como Excel o CSV" in visitor.upload(b"$FL2 an SPSS file", "a.sav").text_content()
    assert "vacío" in visitor.upload("").text_content()
    assert "terminal" in visitor.upload("SELECT 1", "a.sql", 409).text_content()


def test_the_readers_words_that_are_translated_still_exist():
    package = Path(es_psych_concepts.__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in package.rglob("*.py"))
    source = re.sub(r'"\s+f?"', "", source)
    for pattern in [*text_table("doubt"), *text_table("problem")]:
        words = max(re.findall(r"[A-Za-z][A-Za-z' ]+", pattern.split("|")[0]), key=len).strip()
        assert words in source or words.startswith("could be the") or "cohort's notes" in words, pattern


def test_a_stopped_run_is_finished_from_the_app(study, visitor):
    def stop(stage, done, total):
        if stage == "notes":
            raise KeyboardInterrupt

    (export := study.folder / "more.csv").write_text(f"{HEADER}n9,zoe,2024-05-01,Insomnio.")
    with pytest.raises(KeyboardInterrupt):
        add_notes(study.path, Source(export), progress=stop)
    assert "quedó a medias" in visitor.text(INSOMNIA)
    visitor.page("/add/update", data={})
    assert "Paciente zoe" in visitor.text(INSOMNIA)


def test_without_a_patient_column_each_note_stands_alone(study):
    (export := study.folder / "plain.csv").write_text("id,texto\na,Tiene insomnio.\nb,Tiene insomnio.\nc,Bien.")
    add_notes(path := study.folder / "plain.sqlite", Source(export), PipelineSpec(vocabulary=str(study.words)))
    with Workspace(path) as workspace:
        visitor = Visitor(workspace)
        assert visitor.page(INSOMNIA).xpath("//article//h2/a/text()") == ["Nota a", "Nota b"]
        address = visitor.page("/templates").xpath("//td/a/@href")[0]
        assert "estado de 2 pacientes" in visitor.text(address, data={"choice": "rejected 2"})
        assert "necesitan una columna" in visitor.text("/validation")


def test_the_command_refuses_what_is_no_cohort_and_keeps_the_example_from_real_notes(study):
    for arguments, said in ([study.folder / "export.csv"], "not a cohort file"), ([study.path, "--example"], "own"):
        result = CliRunner().invoke(main, ["cohort", "open", *map(str, arguments)])
        assert result.exit_code == 1 and said in result.output


def test_it_listens_on_loopback_and_neither_rival_tabs_nor_a_kill_lose_a_decision(study, start):
    running = start(study.path)
    listening = [each for each in psutil.Process(running.process.pid).net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
    with httpx.Client(base_url=running.origin, trust_env=False, timeout=60) as client:
        client.get(running.address)
        assert client.get("/", headers={"Host": "example.org"}).status_code == 403
        every = places(html.fromstring(client.get(INSOMNIA).text)) * 3
        with ThreadPoolExecutor(4) as tabs:
            answers = list(tabs.map(lambda each: client.post("/decisions", data=each | {"choice": "family"}), every))
    running.kill()
    assert sorted(each.json()["decision"] for each in answers) == list(range(1, 16))
    assert (
        study.query("SELECT count(*) FROM decisions") == [(15,)] and "affirmed" not in study.statuses("sleep").values()
    )
    assert "insomnio" not in running.log.read_text().lower()
