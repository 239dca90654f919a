"""What the pages of `evaluate`, `compare` and `review agree` say, on the screen and on paper."""

import csv
import json
import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner
from lxml import html

from es_psych_concepts.cli import main
from es_psych_concepts.core.mention import STATUSES
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.core.texts import Texts
from es_psych_concepts.evaluation.agreement import agree
from es_psych_concepts.evaluation.methods import Method, methods_paragraph
from es_psych_concepts.evaluation.mistakes import note_mistakes
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote, parse_markup, read_gold, write_gold
from es_psych_concepts.vocabulary import Concept, Phrase, load_vocabulary

# How often each pair of a gold note and its prediction comes.
PAIRS = {
    ("[Insomnio](insomnia).", "[Insomnio](insomnia)."): 1,
    ("[Insomnio](insomnia).", "Insomnio."): 3,
    ("[Ansiedad](anxiety), y más [ansiedad](anxiety).", "[Ansiedad](anxiety), y más ansiedad."): 11,
    ("[Culpa](guilt).", "[Culpa](guilt negated)."): 1,
}


def run(line):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def words(element):
    return " ".join(element.text_content().split())


def concept_rows(table):
    """Each row's other cells, by the id of its concept."""
    return {words(row[0].find("small")): row[1:] for row in table.xpath("tbody/tr")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    pairs = [pair for pair, count in PAIRS.items() for _ in range(count)]
    for side, name in enumerate(("gold", "found")):
        notes = [GoldNote(f"n{n}", *parse_markup(pair[side]), f"p{n // 2}") for n, pair in enumerate(pairs)]
        write_gold(notes, folder / f"{name}.jsonl")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run("evaluate gold.jsonl --predictions found.jsonl --out . --language en --resamples 50")
        run("review agree gold.jsonl found.jsonl --out .")
        said = run("compare gold.jsonl --predictions gold.jsonl --predictions found.jsonl --out . --resamples 0")
    (folder / "said.txt").write_text(said)
    return folder


def page(folder, name):
    return html.fromstring((folder / name).read_text(encoding="utf-8"))


def test_the_report_says_what_to_quote_and_what_is_weak_or_untested(folder):
    part = page(folder, "report-for-sharing.html").get_element_by_id
    assert "Quote the precision and recall of what is affirmed" in words(part("quote"))
    assert concept_rows(part("weak-concepts")).keys() == {"insomnia", "sleep_disturbance"}
    assert [words(part(kind).find("p")) for kind in ("thin", "sound")] == ["guilt", "anxiety"]
    assert "Untested: 132" in words(part("untested")) and "catatonia" in words(part("untested"))


@pytest.mark.parametrize("task", ["affirmed", "mentioned"])
def test_a_concepts_link_opens_as_many_errors_as_its_row_counts(folder, task):
    report = page(folder, "report.html")
    rows = concept_rows(report.get_element_by_id(f"concepts-{task}"))
    counted = {concept: int(words(cells[2])) + int(words(cells[3])) for concept, cells in rows.items()}
    listed = {concept: len(report.xpath(f"//*[@id='errors-{task}-{concept}']//tbody/tr")) for concept in rows}
    assert listed == counted and (counted["insomnia"], counted["anxiety"]) == (3, 0)
    links = report.xpath(f"//*[@id='concepts-{task}']//@href")
    assert sorted(links) == sorted(f"#errors-{task}-{concept}" for concept in rows if counted[concept])
    assert "11 mentions" in words(report.get_element_by_id("errors-mentions-anxiety"))


def test_a_missed_mention_is_not_shown_with_the_flags_of_another():
    gold = GoldNote("1", *parse_markup("Sin [culpa](guilt negated). Con [culpa](guilt)."))
    [missed] = note_mistakes([gold], [replace(gold, spans=gold.spans[:1])], load_vocabulary("psychiatry"), "affirmed")
    assert (missed.span, missed.expected, missed.found) == (gold.spans[1], "affirmed", "mentioned")


def test_figures_by_patient_are_in_the_page_the_files_and_the_paragraph(folder):
    figures = json.loads((folder / "metrics.json").read_text())["by_patient"]
    assert (figures["patients"], figures["concepts"]["insomnia"]["recall"]) == (8, 0.5)
    with (folder / "by_patient.csv").open(encoding="utf-8") as file:
        rows = {row["concept"]: row for row in csv.DictReader(file)}
    assert [rows["insomnia"][name] for name in ("tp", "fn", "tn", "recall")] == ["1", "1", "6", "0.5"]
    part = page(folder, "report.html").get_element_by_id
    assert words(concept_rows(part("concepts-patients"))["insomnia"][5]).startswith("0.500")
    assert f"recall (sensitivity) {figures['recall']:.3f} (" in words(part("methods"))


def test_the_methods_paragraph_names_the_vocabulary_as_what_it_is():
    stock, notes = load_vocabulary("psychiatry"), [GoldNote("1", *parse_markup("[Culpa](guilt)"))]
    edited = replace(stock, phrases=(*stock.phrases, Phrase("guilt", "remordimiento")))

    def paragraph(vocabulary, **method):
        return methods_paragraph(score(notes, notes, vocabulary, resamples=0), Method("x", **method), Texts("en"))

    assert "its unchanged vocabulary “psychiatry”" in paragraph(stock)
    assert "a modified version of its vocabulary “psychiatry”" in paragraph(edited)
    assert "a custom vocabulary, “ours”" in paragraph(replace(edited, name="ours"))
    assert "vocabulary" not in paragraph(stock, is_stored=True)


def test_a_comparison_opens_with_the_concepts_that_differ(folder):
    rows = concept_rows(page(folder, "comparison.html").xpath("//table")[0])
    assert list(rows) == ["sleep_disturbance", "insomnia", "guilt"]
    assert "sensibilidad 1.00 (4/4)" in words(rows["insomnia"][1])
    assert "sensibilidad 0.25 (1/4)" in words(rows["insomnia"][2])
    assert "the recall of insomnia differs: gold 1.000, found 0.250" in (folder / "said.txt").read_text()


def test_agreement_has_intervals_and_a_legend_and_the_worst_first(folder):
    part = page(folder, "agreement.html").get_element_by_id
    rows = concept_rows(part("kappa-affirmed"))
    assert list(rows) == ["guilt", "sleep_disturbance", "insomnia", "anxiety"]
    assert all(re.fullmatch(r"[\d.]+ -?[\d.]+–[\d.]+", words(cells[0])) for cells in rows.values())
    assert "κ vale 1" in words(part("legend"))


@pytest.mark.parametrize(("size", "prevalence"), [(40, 0.1), (200, 0.3)])
def test_the_interval_of_kappa_covers_the_true_value(size, prevalence):
    """Each concept is one simulation. Each reviewer errs on a note with the same chance."""
    error, concepts = 0.07, {str(n): Concept(str(n)) for n in range(200)}
    draw, names = np.random.default_rng(0), np.array(list(concepts))
    truth = draw.random((size, len(concepts))) < prevalence
    first, second = (
        [GoldNote(str(n), "", labels={"affirmed": tuple(names[row])}, has_spans=False) for n, row in enumerate(seen)]
        for seen in (truth ^ (draw.random(truth.shape) < error) for _ in range(2))
    )
    share = prevalence * (1 - error) + (1 - prevalence) * error
    true = 1 - error * (1 - error) / (share * (1 - share))
    kappas = agree(first, second, replace(load_vocabulary("psychiatry"), concepts=concepts)).concepts["affirmed"]
    covered = np.mean([each.low <= true <= each.high for each in kappas.values() if each.value is not None])
    print(f"{size} notes: {covered:.1%}")
    assert covered >= 0.92


@pytest.mark.parametrize("name", ["report.html", "agreement.html"])
def test_the_colour_of_a_status_is_only_on_its_name(folder, name):
    report = page(folder, name)
    coloured = {(status, words(each)) for status in STATUSES for each in report.find_class(status)}
    t = Texts(report.get("lang"))
    assert coloured == {(status, t(f"status.{status}")) for status in ("affirmed", "negated")}


@pytest.fixture(scope="module")
def full_size(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("full_size"), Random(0)
    gold = read_gold(CORPUS / "notes" / "emergency.txt")
    gold = [replace(note, patient_id=f"p{number // 2}") for number, note in enumerate(gold)]
    write_gold(gold, folder / "gold.jsonl")
    write_gold([replace(n, spans=tuple(s for s in n.spans if draw.random() > 0.2)) for n in gold], folder / "b.jsonl")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run("evaluate gold.jsonl --predictions b.jsonl --out . --resamples 20")
        run("review agree gold.jsonl b.jsonl --out .")
        methods = " ".join(f"--predictions method_with_a_long_name_{n}=b.jsonl" for n in range(13))
        run(f"compare gold.jsonl --predictions gold.jsonl {methods} --out . --resamples 20")
    return folder


@pytest.mark.real
@pytest.mark.parametrize("name", ["report.html", "report-for-sharing.html", "comparison.html", "agreement.html"])
def test_every_row_and_column_reaches_the_paper(full_size, check_print, name):
    assert check_print(full_size / name) > 50
