import csv
import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from es_psych_concepts import build
from es_psych_concepts.cli import main
from es_psych_concepts.gold import write_gold

SCRIPT = "<script>document.title = 'run'</script>"


@pytest.fixture
def notes(marked):
    return marked(
        f"Eufrasia {SCRIPT} tiene [insomnio](insomnia) y [desazón](anxiety).",
        "Niega [ansiedad](anxiety negated). Lesión del nervio.",
        "Con [ansiedad](anxiety).",
    )


@pytest.fixture
def run(tmp_path, notes, words, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_gold(notes, tmp_path / "gold.jsonl")

    def run(line, status=0):
        result = CliRunner().invoke(main, [*line.split(), "--vocabulary", str(words)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def test_evaluate_writes_figures_errors_and_a_page_to_share(run, tmp_path):
    run("evaluate gold.jsonl --out out --resamples 50")
    out = tmp_path / "out"
    affirmed = metrics(out)["affirmed"]
    assert [affirmed[name] for name in ("precision", "recall", "macro_f1")] == [0.75, 0.75, None]
    assert affirmed["exact_match"] == pytest.approx(1 / 3)
    errors = [(row["text"], row["gold"], row["predicted"]) for row in table(out / "errors.csv")]
    assert errors == [("desazón", "affirmed", "absent"), ("nervio", "absent", "affirmed")]

    content = {path.name: path.read_text(encoding="utf-8") for path in out.iterdir()}
    assert {name for name, text in content.items() if "Eufrasia" in text} == {"report.html", "errors.csv"}
    assert SCRIPT not in content["report.html"]
    for name in ("report-for-sharing.html", "metrics.json"):
        assert "nota-" not in content[name] and str(tmp_path) not in content[name]
    assert "precision was 0.750" in content["report-for-sharing.html"]

    run("evaluate gold.jsonl --out again --predictions out/predictions.jsonl --resamples 50")
    assert metrics(tmp_path / "again")["affirmed"] == affirmed


def test_the_tables_of_extract_can_be_scored(run, tmp_path):
    run("extract gold.jsonl --out tables")
    run("evaluate gold.jsonl --out out --predictions tables --resamples 0")
    assert [metrics(tmp_path / "out")["spans"][count] for count in ("tp", "fp", "fn")] == [3, 1, 1]


def test_a_run_in_which_every_note_failed_is_undefined_not_zero(run, tmp_path, notes):
    write_gold([replace(notes[0], failed=True)], tmp_path / "failed.jsonl")
    assert "3 failed" in run("evaluate gold.jsonl --out out --predictions failed.jsonl", status=3)
    assert metrics(tmp_path / "out")["affirmed"]["recall"] is None
    run("evaluate gold.jsonl --out out --predictions failed.jsonl --failed-as-negative --resamples 0", status=3)
    assert metrics(tmp_path / "out")["affirmed"]["recall"] == 0


def test_predictions_for_other_notes_are_refused(run, tmp_path, notes):
    write_gold([replace(notes[2], id="nota-0")], tmp_path / "other.jsonl")
    assert "made on another text" in run("evaluate gold.jsonl --out out --predictions other.jsonl", status=1)


def test_stored_predictions_do_not_pass_for_another_hospitals_notes(run, tmp_path, notes):
    run("evaluate gold.jsonl --out out --resamples 0")
    run("extract gold.jsonl --out tables")
    write_gold([replace(notes[2], text="Sin novedad en el turno de noche.", spans=())], tmp_path / "second.jsonl")
    for stored in ("out/predictions.jsonl", "tables"):
        assert "made on another text" in run(f"evaluate second.jsonl --out other --predictions {stored}", status=1)


def test_a_concept_left_out_of_a_prediction_is_listed_as_missed(run, tmp_path, notes):
    write_gold(notes[2:], tmp_path / "one.jsonl")
    (tmp_path / "cats.jsonl").write_text(json.dumps({"id": "nota-2", "cats": {"insomnia": 0}}))
    run("evaluate one.jsonl --out out --predictions cats.jsonl --resamples 0")
    assert metrics(tmp_path / "out")["affirmed"]["fn"] == 1
    assert [row["concept"] for row in table(tmp_path / "out/errors.csv")] == ["anxiety"]


def test_offsets_that_no_longer_fit_the_text_are_pointed_out(run, tmp_path, notes):
    write_gold([replace(notes[2], text=f"\r\n{notes[2].text}")], tmp_path / "shifted.jsonl")
    assert "1 of 1 gold mentions begin or end inside a word" in run("evaluate shifted.jsonl --out out --resamples 0")


def test_the_report_says_what_it_does_not_rest_on(run, tmp_path, notes):
    write_gold([replace(notes[0], patient_id="p", judged=("anxiety",)), *notes[1:]], tmp_path / "gold.jsonl")
    run("evaluate gold.jsonl --out out --resamples 20 --language en")
    page = (tmp_path / "out/report-for-sharing.html").read_text(encoding="utf-8")
    for words in ("for 2 of the notes the patient was unknown", "say nothing of the others", "fewer than 30 patients"):
        assert words in page


def test_compare_puts_methods_and_test_sets_in_one_table(run, tmp_path, notes):
    write_gold(notes[2:], tmp_path / "second.jsonl")
    methods = "--pipeline rules=psychiatry --predictions perfect=gold.jsonl"
    run(f"compare gold.jsonl second.jsonl {methods} --reviewers gold.jsonl gold.jsonl --resamples 20 --out out")
    rows = [
        (r["test_set"], r["method"], r["micro_f1"], r["micro_f1_rank"]) for r in table(tmp_path / "out/comparison.csv")
    ]
    assert rows == [
        ("gold", "rules", "0.75", "2"),
        ("gold", "perfect", "1.0", "1"),
        ("second", "rules", "1.0", "1"),
        ("second", "perfect", "1.0", "1"),
    ]
    assert {row["against"] for row in table(tmp_path / "out/spearman.csv")} == {
        "frequency",
        "lexical variety",
        "agreement",
    }
    assert "Eufrasia" not in (tmp_path / "out/comparison.html").read_text(encoding="utf-8")


def test_methods_are_compared_on_the_same_notes(run, tmp_path, notes):
    write_gold(notes[2:], tmp_path / "easy.jsonl")
    write_gold([replace(notes[0], failed=True)], tmp_path / "none.jsonl")
    line = "compare gold.jsonl --pipeline psychiatry --predictions easy.jsonl --predictions none.jsonl --out out"

    def rows():
        return [
            [row[name] for name in ("notes", "failed", "micro_f1_rank")]
            for row in table(tmp_path / "out/comparison.csv")
        ]

    assert "compared on the 1 notes" in run(line, status=3)
    assert rows() == [["1", "0", "1"], ["1", "2", "1"], ["0", "3", ""]]
    assert "se excluye en todos" in (tmp_path / "out/comparison.html").read_text(encoding="utf-8")
    run(f"{line} --failed-as-negative", status=3)
    assert rows() == [["3", "0", "1"], ["3", "2", "2"], ["3", "3", "3"]]


def test_a_pipeline_is_compared_with_and_without_the_users_words(run, tmp_path, words):
    (tmp_path / "ours.csv").write_text("concept,phrase\nanxiety,desazón\n", encoding="utf-8")
    build("psychiatry", config={"vars.vocabulary": str(words)}).to_disk(tmp_path / "small")
    line = "compare gold.jsonl --pipeline stock=small --pipeline ours=small --out out --vocabulary"

    def compare(vocabulary):
        return CliRunner().invoke(main, [*line.split(), vocabulary], catch_exceptions=False)

    assert "give --vocabulary ours=ours.csv" in compare("ours.csv").output
    assert "a pipeline called 'other'" in compare("other=ours.csv").output
    assert compare("ours=ours.csv").exit_code == 0
    assert {row["method"]: row["recall"] for row in table(tmp_path / "out/comparison.csv")} == {
        "stock": "0.75",
        "ours": "1.0",
    }


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("evaluate gold.jsonl --resamples 0", "errors.csv"),
        ("compare gold.jsonl --predictions gold.jsonl --resamples 0", "comparison.csv"),
        ("review agree gold.jsonl gold.jsonl", "disagreements.csv"),
    ],
)
def test_a_run_replaces_its_own_files_and_not_the_users(run, tmp_path, line, name):
    line, mine = f"{line} --out .", tmp_path / name
    mine.write_text("mine")
    assert "no run is known to have written" in run(line, status=1)
    assert (mine.read_text(), len(list(tmp_path.iterdir()))) == ("mine", 2)
    run(f"{line} --overwrite")
    run(line)
    mine.write_text("with my remarks")
    assert "was edited after its run" in run(line, status=1)
    assert mine.read_text() == "with my remarks"


def test_the_gold_file_is_never_replaced(run, tmp_path, notes):
    write_gold(notes, tmp_path / "predictions.jsonl")
    assert "is an input" in run("evaluate predictions.jsonl --out . --overwrite", status=1)


def test_agree_lists_what_to_settle(run, tmp_path, notes):
    write_gold([*notes[:2], replace(notes[2], spans=())], tmp_path / "other.jsonl")
    assert "1 disagreements in 3 shared notes" in run("review agree gold.jsonl other.jsonl --out out")
    [row] = table(tmp_path / "out/disagreements.csv")
    assert (row["note_id"], row["text"], row["first"], row["second"]) == ("nota-2", "ansiedad", "affirmed", "absent")


@pytest.mark.real
def test_the_report_works_in_a_browser_and_loads_nothing(run, tmp_path):
    run("evaluate gold.jsonl --out out")
    address, requests = (tmp_path / "out/report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.title().startswith("Exactitud")
        assert page.evaluate("document.images.length == 5 && [...document.images].every(image => image.naturalWidth)")
        heading = page.locator("#concepts-affirmed th:nth-child(8) button")
        for expected in (["0.5", "1.0", "1.0", "", "", ""], ["1.0", "1.0", "0.5", "", "", ""]):
            heading.click()
            cells = page.locator("#concepts-affirmed tbody td:nth-child(8)").all()
            assert [cell.get_attribute("data-value") for cell in cells] == expected
        page.click("#concepts-affirmed a")
        assert page.locator("#errors-affirmed-anxiety tbody tr:visible").count() == 2
    assert requests == [address]
