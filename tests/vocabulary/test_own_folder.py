"""A user's folder: its examples, and its cues in medspaCy's JSON."""

import json
import shutil

import pytest
import spacy
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.spec import PipelineSpec

PHRASES = "[cough]\ntos\n  > Niega [tos](cough negated).\n! tos ferina\n  > Vacuna de la tos ferina.\ncarraspeo\n"
CUES = "@lacks = falto | ayuno\n[negated max_words=3 commas=never]\n@lacks de\n  > Falto de [tos](cough negated).\n"


def run(*arguments):
    return CliRunner().invoke(main, ["vocabulary", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    files = {
        "vocabulary.json": '{"language": "es"}',
        "concepts.tsv": "id\tname\ncough\ttos\n",
        "patterns/cough.txt": PHRASES,
        "cues/ours.txt": CUES,
    }
    for name, text in files.items():
        (tmp_path / "lungs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lungs" / name).write_text(text, encoding="utf-8")
    return tmp_path / "lungs"


def statuses(folder, text):
    doc = PipelineSpec(vocabulary=str(folder)).open()(text)
    return [flags_of(span) for span in doc.spans["sc"]]


def test_check_runs_the_examples(folder):
    result = run("check", folder)
    assert result.exit_code == 0
    assert result.output == "Rules: 4. Rules with no example: 1. Examples run: 3.\nNo mistakes.\n"


def test_check_lists_every_failing_example(folder):
    (folder / "patterns/cough.txt").write_text("[cough]\ntos\n  > Sin [tos](cough).\n")
    (folder / "cues/ours.txt").write_text("[negated]\nfalto de\n  > Niega [tos](cough negated).\n")
    result = run("check", folder)
    assert result.exit_code and "No mistakes" not in result.output
    assert "cough.txt, line 3: the pipeline gives: Sin [tos](cough negated)." in result.output
    assert "ours.txt, line 3: the status is the same without this cue." in result.output


@pytest.mark.parametrize(("name", "header"), [("patterns/cough.txt", "cough"), ("cues/ours.txt", "negated")])
def test_check_finds_a_broken_rule_that_has_no_example(folder, name, header):
    (folder / "patterns/cough.txt").write_text("[cough]\ntos\n")
    (folder / "cues/ours.txt").unlink()
    (folder / name).write_text(f"[{header}]\n@nowhere\n")
    result = run("check", folder)
    assert result.exit_code and ".txt, line 2: " in result.output and "@nowhere" in result.output


def test_exported_cues_read_back_unchanged(folder):
    before = load_vocabulary(folder)
    assert run("export", "--vocabulary", folder, "--out", folder / "cues.json").exit_code == 0
    shutil.rmtree(folder / "cues")
    assert load_vocabulary(folder).cues == before.cues
    assert statuses(folder, "Falto de fiebre, tos. Falto de tos. Madre con tos.") == [[], ["negated"], ["family"]]


def test_a_rule_edited_after_the_export_is_read(folder):
    run("export", "--vocabulary", folder, "--out", folder / "cues.json")
    data = json.loads((folder / "cues.json").read_text())
    data["context_rules"][0] |= {"category": "HISTORICAL", "direction": "FORWARD", "pattern": [{"LOWER": "otrora"}]}
    (folder / "cues.json").write_text(json.dumps(data))
    assert statuses(folder, "Otrora tos.") == [["historical"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"rules": []}, 'a list named "context_rules"'),
        ({"context_rules": [{"literal": "sin", "category": "NEG"}]}, "rule 1: The category 'NEG'"),
    ],
)
def test_wrong_json_is_refused(folder, data, message):
    (folder / "cues.json").write_text(json.dumps(data))
    with pytest.raises(UserError, match=message):
        load_vocabulary(folder)


@pytest.mark.real
def test_medspacy_loads_the_export(tmp_path):
    from medspacy.context import ConText

    assert run("export", "--out", tmp_path / "cues.json").exit_code == 0
    nlp = spacy.blank("es")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "insomnia", "pattern": "insomnio"}])
    context = ConText(nlp, rules=str(tmp_path / "cues.json"), span_attrs=None)
    expected = {
        "Niega insomnio.": {"NEGATED_EXISTENCE"},
        "Probable insomnio.": {"POSSIBLE_EXISTENCE"},
        "Antecedente de insomnio.": {"HISTORICAL"},
        "En caso de insomnio, llamar.": {"HYPOTHETICAL"},
        "Madre con insomnio.": {"FAMILY"},
        "Niega fiebre pero tiene insomnio.": set(),
        "No conduce debido al insomnio.": set(),
        "Antecedente de caídas debido al insomnio.": {"HISTORICAL"},
        "Sin embargo tiene insomnio.": set(),
    }
    found = {text: {cue.category for _, cue in context(nlp(text))._.context_graph.edges} for text in expected}
    assert found == expected
