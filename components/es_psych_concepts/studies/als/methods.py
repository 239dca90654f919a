"""The study's comparison: regular expressions, TF-IDF, a language model, and the best of them for each category."""

from collections.abc import Sequence

from spacy.language import Language

from es_psych_concepts.evaluation.comparison import Results, compare
from es_psych_concepts.evaluation.comparison_report import StudyTable
from es_psych_concepts.evaluation.notes import NO_CATEGORY
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.training.labeler import TASK, configured, cross_validate, labeler_of
from es_psych_concepts.workflows.training.routing import Routes, choose_routes

# Each method's prediction for each note.
Predictions = dict[str, list[GoldNote]]
REGEX, BOTH, LLM, ROUTED = "regex", "regex + TF-IDF", "LLM", "routed"
CATEGORIES = "categories.csv"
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


def best_by_category(gold: Sequence[GoldNote], methods: Predictions, vocabulary: Vocabulary) -> Routes:
    """The single method with the best micro F1 in each category. Concepts without a domain are under ""."""
    singles = {method: predicted for method, predicted in methods.items() if method != BOTH}
    runs = compare(gold, singles, vocabulary, failed_as_negative=True, resamples=0)
    scores = {method: run.tasks[TASK].categories for method, run in runs.items()}
    return choose_routes(
        {
            domain: {(method,): scores[method][domain or NO_CATEGORY]["micro_f1"].value or 0 for method in scores}
            for domain in dict.fromkeys(concept.domain for concept in vocabulary.concepts.values())
        }
    )


def category_table(results: Results, routes: Routes) -> StudyTable:
    chosen = {domain or NO_CATEGORY: methods for domain, methods in routes.items()}
    rows = [
        {"test_set": part, "category": category, "method": method, "routed_to": int(method in chosen[category])}
        | {"gold": scores.support, **scores["micro_f1"].cells("micro_f1")}
        for part, runs in results.items()
        for method, run in runs.items()
        for category, scores in run.tasks[TASK].categories.items()
    ]
    return StudyTable(
        CATEGORIES, "By category", rows, ("test_set", "category", "method", "routed_to", "gold", "micro_f1")
    )
