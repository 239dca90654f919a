import json
import re
from collections import Counter

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import parse_markup, read_gold, to_markup
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.model import Model
from es_psych_concepts.pipes.llm.requests import Completion
from es_psych_concepts.vocabulary import Phrase
from es_psych_concepts.workflows.llm.settings import LlmSettings
from es_psych_concepts.workflows.spec import PipelineSpec
from es_psych_concepts.workflows.synthesis.notes import assemble, with_weak_labels
from es_psych_concepts.workflows.synthesis.sentences import Sentence, checked, diverse_sample, read_sentences
from es_psych_concepts.workflows.synthesis.wordings import Wordings


class Writer(Model):
    """Answers with `write(phrase, number)`, where the phrase is None for a sentence without one."""

    def __init__(self, write):
        super().__init__("writer", cache=False)
        self.write, self.requests = write, []

    def room(self, answer_tokens):
        return 1000

    def identity(self):
        return self.name

    def complete(self, requests):
        for index, request in enumerate(requests):
            self.requests.append(request)
            phrase = re.search("unchanged: (.*)", request.prompt)
            yield index, Completion(self.write(phrase and phrase[1], len(self.requests)))


def synthesize(*args):
    return CliRunner().invoke(main, ["synthesize", *map(str, args)], catch_exceptions=False)


@pytest.fixture
def generate(monkeypatch, tmp_path, nlp):
    monkeypatch.setattr(PipelineSpec, "open", lambda self: nlp)

    def invoke(write, *args):
        writer = Writer(write)
        monkeypatch.setattr(LlmSettings, "open_model", lambda self: writer)
        options = ["--llm-model", "writer", "--concept", "anhedonia", "--per-concept", 10, "--others", 2]
        return synthesize(*args, *options, "--out", tmp_path), writer.requests

    return invoke


def sentence(marked, **options):
    return Sentence(*parse_markup(marked), **options)


def test_generates_every_status_at_the_studys_temperatures(generate, tmp_path):
    result, requests = generate(
        lambda phrase, n: f"Aquí está:\n- Día {n}: **{phrase.upper()}**." if phrase else f"Pulso {n}."
    )
    assert result.exit_code == 0
    assert [request.temperature for request in requests] == [0.8] * 10 + [0.99] * 2
    generated = read_gold(tmp_path / "generated.txt")
    assert Counter(span.flags for note in generated for span in note.spans) == {(): 5, **{(f,): 1 for f in FLAGS}}
    assert all(re.fullmatch(r"Día \d+: [^*]+\.|Pulso \d+\.", note.text) for note in generated)
    assert all(note.meta["synthetic"] for note in read_gold(tmp_path / "notes.jsonl"))


def test_counts_answers_without_the_phrase_duplicates_and_failures(generate, tmp_path):
    generate(lambda phrase, n: "Afebril." if not phrase else {1: f"Tiene {phrase}.", 2: ""}.get(n, "Otra cosa."))
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert report["sentences"] == 2
    assert report["dropped"] == {"without its phrase": 8, "duplicate": 1, "not answered: the answer was empty": 1}


def test_model_that_never_answers_is_an_error(generate, tmp_path):
    result, _ = generate(lambda phrase, n: "")
    assert result.exit_code == 1 and "no usable sentence" in result.output
    assert not (tmp_path / "notes.jsonl").exists()


def test_users_sentences_reach_no_prompt_and_are_not_called_synthetic(generate, tmp_path):
    (tmp_path / "ours.txt").write_text("Doña Eulalia [no pega ojo](insomnia).", encoding="utf-8")
    _, requests = generate(lambda phrase, n: f"Día {n}: {phrase}.", tmp_path / "ours.txt")
    assert not any("Eulalia" in request.prompt for request in requests)
    assert all(note.meta["synthetic"] == ("Eulalia" not in note.text) for note in read_gold(tmp_path / "notes.jsonl"))


def test_checks_drop_broken_and_repeated_sentences():
    marked = ["Hoy [insomnio](insomnia).", "HOY, INSOMNIO", "Anti[depresivo](depressed_mood)", "...", "tos " * 99]
    dropped = Counter()
    assert checked(map(sentence, marked), dropped) == [sentence(marked[0])]
    assert dropped == {"duplicate": 1, "without its phrase": 1, "empty or too long": 2}


def test_sample_takes_rare_concepts_and_wordings_first():
    common = [sentence(f"Día {day} con [insomnio](insomnia).") for day in range(50)]
    rare = [sentence("[Desvelos](insomnia)."), sentence("[Culpa](guilt).")]
    sample = diverse_sample(common + rare, 3, seed=0)
    assert len(sample) == 3 and set(rare) < set(sample)


def test_weak_labels_yield_to_written_labels_and_lookalikes(nlp):
    sentences = [sentence("Con [ansiedad](panic), niega insomnio."), sentence("Insomnio.", is_lookalike=True)]
    assert [to_markup(each.text, each.spans) for each in with_weak_labels(sentences, nlp)] == [
        "Con [ansiedad](panic), niega [insomnio](insomnia negated).",
        "Insomnio.",
    ]


def test_notes_hold_one_to_six_sentences_that_stay_apart(nlp):
    sentences = [sentence(f"Día {day} con [desvelos](insomnia)" + "." * (day % 2)) for day in range(200)]
    notes = list(assemble(sentences, seed=0))
    assert {len(note.spans) for note in notes} == {1, 2, 3, 4, 5, 6}
    assert [note.text[span.start : span.end] for note in notes for span in note.spans] == ["desvelos"] * 200
    assert all(len(list(nlp(note.text).sents)) == len(note.spans) for note in notes)


def test_wordings_use_only_real_forms(nlp):
    wordings = Wordings(vocabulary_of(nlp), known=["duerme", "desvelado"])
    assert set(wordings.of(Phrase("insomnia", "no ~dormir | desvel* | zzz* | @word"))) == {
        "no dormir",
        "no duerme",
        "desvelado",
    }


def test_shipped_sentences_cover_every_concept_and_status(nlp):
    vocabulary = vocabulary_of(nlp)
    sentences = checked(read_sentences([CORPUS / "synthetic"], vocabulary), Counter())
    spans = [span for each in sentences for span in each.spans]
    assert sum(bool(each.spans) for each in sentences) >= 3700
    assert {span.label for span in spans} == set(vocabulary.concepts)
    assert {flag for span in spans for flag in span.flags} == set(FLAGS)
    assert all(each.is_model_written for each in sentences)


@pytest.mark.real
def test_real_model_writes_sentences(tmp_path):
    model = ["--llm-model", "hf:HuggingFaceTB/SmolLM2-135M-Instruct", "--llm-cache", "off"]
    assert (
        synthesize(*model, "--concept", "alogia", "--per-concept", 3, "--others", 3, "--out", tmp_path).exit_code == 0
    )
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert report["sentences"] + sum(report["dropped"].values()) == 6
    assert read_gold(tmp_path / "notes.jsonl")
