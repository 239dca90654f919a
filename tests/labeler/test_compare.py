import csv
import json

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import GoldNote, parse_markup, read_gold, write_gold
from es_psych_concepts.studies.als.methods import best_by_category
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.training.routing import routed


def compare(tmp_path, dev, test, *options):
    write_gold(dev, tmp_path / "dev.jsonl")
    write_gold(test, tmp_path / "test.jsonl")
    files = [str(tmp_path / "dev.jsonl"), str(tmp_path / "test.jsonl"), "--out", str(tmp_path / "out")]
    return CliRunner().invoke(main, ["labeler", "compare", *files, "--pipeline", "als", "--resamples", "50", *options])


def rows_of(tmp_path):
    with (tmp_path / "out" / "comparison.csv").open(encoding="utf-8-sig") as file:
        return {row["method"]: row for row in csv.DictReader(file) if row["test_set"] == "test"}


def test_methods_and_values_are_scored_with_intervals(tmp_path):
    notes = read_gold(CORPUS / "als" / "dev.txt")
    wrong = GoldNote("wrong", *parse_markup("[FVC 70%](fvc_percent value=71)"))
    result = compare(tmp_path, notes[:20], [*notes[20:40], wrong])
    assert result.exit_code == 0, result.output
    rows = rows_of(tmp_path)
    assert list(rows) == ["regex", "TF-IDF section", "TF-IDF window", "regex + TF-IDF", "routed"]
    section = rows["TF-IDF section"]
    assert float(section["micro_f1_low"]) < float(section["micro_f1_high"]) < float(rows["regex"]["micro_f1"])
    values = json.loads((tmp_path / "out" / "values.json").read_text(encoding="utf-8"))
    assert values["tp"] > 10 and (values["fp"], values["fn"]) == (1, 1)


def test_a_note_in_both_parts_is_refused(tmp_path):
    notes = read_gold(CORPUS / "als" / "dev.txt")[:6]
    assert "is in both" in compare(tmp_path, notes, notes[:1]).output


def test_each_category_goes_to_its_best_method(folder):
    def notes(*labels, failed=False):
        return [GoldNote("n", "", labels={"mentioned": labels}, failed=failed)]

    vocabulary = load_vocabulary(folder)
    methods = {"regex": notes("fever", "night_sweats"), "LLM": notes("pain")}
    routes = best_by_category(notes("fever", "pain"), methods, vocabulary)
    assert routes == {"symptoms": ["LLM"], "signs": ["regex"]}
    assert set(routed(methods, routes, vocabulary, "mentioned")[0].labels["mentioned"]) == {"fever", "pain"}
    assert routed(methods | {"LLM": notes(failed=True)}, routes, vocabulary, "mentioned")[0].failed


@pytest.mark.real
def test_a_real_model_takes_part(tmp_path):
    notes = read_gold(CORPUS / "als" / "dev.txt")
    model = ["--llm-model", "hf:google/flan-t5-small", "--llm-prompt", "short", "--llm-cache", "off"]
    limits = ["--llm-context-length", "1024", "--llm-max-tokens", "32"]
    result = compare(tmp_path, notes[:5], notes[5:15], *model, *limits)
    assert result.exit_code == 3, result.output  # so small a model fails some notes
    row = rows_of(tmp_path)["LLM"]
    assert int(row["notes"]) > 0 and int(row["notes"]) + int(row["failed"]) == 10
