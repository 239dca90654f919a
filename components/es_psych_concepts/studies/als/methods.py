"""The study's comparison: regular expressions, TF-IDF, a language model, and the best of them for each category."""

from collections.abc import Mapping, Sequence

from spacy.language import Language

from es_psych_concepts.evaluation.notes import NO_CATEGORY
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.training.labeler import TASK, configured, cross_validate, labeler_of

# Each method's prediction for each note.
Predictions = dict[str, list[GoldNote]]
REGEX, BOTH, LLM, ROUTED = "regex", "regex + TF-IDF", "LLM", "routed"
FORM_NAMES = {"section": "TF-IDF section", "window": "TF-IDF window", "fallback": BOTH}


def labeler_methods(
    nlp: Language, dev: Sequence[GoldNote], test: Sequence[GoldNote]
) -> tuple[Predictions, Predictions]:
    """TF-IDF is fitted on `dev`, where its predictions are those of the folds that had not seen each note."""
    labeler, fitted = labeler_of(nlp), cross_validate(nlp, dev)
    labeler.use_fit(fitted.fit)
    with configured(labeler, regex=True, tfidf="off"):
        on_dev, on_test = {REGEX: predict(nlp, dev)}, {REGEX: predict(nlp, test)}
    rules = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory == "psych_ruler"]
    for form, name in FORM_NAMES.items():
        is_alone = name != BOTH
        with configured(labeler, regex=not is_alone, tfidf=form), nlp.select_pipes(disable=rules if is_alone else []):
            on_dev[name], on_test[name] = fitted.held_out[form], predict(nlp, test)
    return on_dev, on_test


def choose_routes(gold: Sequence[GoldNote], methods: Predictions, vocabulary: Vocabulary) -> dict[str, str]:
    """The single method with the best micro F1 in each category. Of equals, the first."""
    scores = {
        method: score(gold, predicted, vocabulary, failed_as_negative=True, resamples=0).tasks[TASK].categories
        for method, predicted in methods.items()
        if method != BOTH
    }
    return {name: max(scores, key=lambda method: scores[method][name]["micro_f1"].value or 0) for name in scores[REGEX]}


def routed(methods: Predictions, routes: Mapping[str, str], vocabulary: Vocabulary) -> list[GoldNote]:
    """Each concept as the method of its category gave it. A note fails if one of those methods failed on it."""
    used = list(dict.fromkeys(routes.values()))
    notes = []
    for predicted in zip(*(methods[method] for method in used), strict=True):
        labels = [
            concept
            for method, note in zip(used, predicted, strict=True)
            for concept in sorted(note.concepts(vocabulary, TASK))
            if routes[vocabulary.concepts[concept].domain or NO_CATEGORY] == method
        ]
        first, failed = predicted[0], any(note.failed for note in predicted)
        notes.append(GoldNote(first.id, first.text, labels={TASK: tuple(labels)}, has_spans=False, failed=failed))
    return notes
