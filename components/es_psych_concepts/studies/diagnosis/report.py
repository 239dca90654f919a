"""Write a comparison's figures, tables, page and winning pipeline."""

import json
import shutil
from pathlib import Path
from typing import Any

from sklearn.metrics import confusion_matrix
from spacy.language import Language

from es_psych_concepts.about import __version__
from es_psych_concepts.evaluation.scoring import RESAMPLES
from es_psych_concepts.io.pages import render
from es_psych_concepts.io.writers import whole_file, write_table
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.diagnosis.classifier.component import DiagnosisClassifier
from es_psych_concepts.pipes.diagnosis.classifier.encoder import EncoderClassifier

from .comparison import Comparison, Result, Scored
from .dataset import Dataset
from .splits import FOLDS
from .summary import MIN_TERM_PATIENTS, demographics, telling_terms

FORMAT_VERSION = 1
OUTPUTS = ("metrics.json", "comparison.csv", "predictions.csv", "report.html", "model")
_TEMPLATE = Path(__file__).parent / "templates" / "report.html"


def write_report(comparison: Comparison, dataset: Dataset, encoder: EncoderClassifier | None, out: Path) -> None:
    metrics = _metrics(comparison, dataset, encoder)
    rows = [_row(result, result is comparison.winner) for result in comparison.results]
    write_table(out / "comparison.csv", list(rows[0]), rows)
    _write_predictions(comparison, out / "predictions.csv")
    page = render(_TEMPLATE, comparison=comparison, min_term_patients=MIN_TERM_PATIENTS, **metrics)
    content = json.dumps(metrics | {"results": rows}, ensure_ascii=False, indent=1)
    for name, text in (("report.html", page), ("metrics.json", content)):
        with whole_file(out / name) as partial:
            partial.write_text(text, encoding="utf-8")


def save_winner(comparison: Comparison, nlp: Language, min_length: int, path: Path) -> None:
    """`nlp` must have read no note, since spaCy saves every word that a pipeline has seen."""
    vocabulary = vocabulary_of(nlp)
    for name in ("llm", "cats"):
        nlp.remove_pipe(name)
    classifier = nlp.add_pipe("psych_diagnosis_classifier", "classifier")
    assert isinstance(classifier, DiagnosisClassifier)
    classifier.vocabulary = vocabulary
    classifier.set_model(comparison.winner.model, comparison.split.classes, min_length, comparison.winner_files)
    nlp.meta["name"] = "diagnosis_classifier"
    if (path / "classifier").is_dir():  # the files of an earlier winner
        shutil.rmtree(path / "classifier")
    nlp.to_disk(path)


def _metrics(comparison: Comparison, dataset: Dataset, encoder: EncoderClassifier | None) -> dict[str, Any]:
    split, winner, selection = comparison.split, comparison.winner, dataset.selection
    return {
        "format": FORMAT_VERSION,
        "version": __version__,
        "settings": {
            "labels": "column" if selection.label_column else "extracted",
            "min_length": selection.min_length,
            "seed": comparison.seed,
            "folds": FOLDS,
            "resamples": RESAMPLES,
            # A folder's path stays out of what is shared.
            "encoder": encoder and encoder.get_params() | {"name": Path(encoder.name).name},
        },
        "notes": {
            "rows_read": dataset.rows,
            "used": len(dataset.examples),
            "left_out": dict(dataset.left_out),
            "reviewed": dataset.reviewed,
            "without_patient": sum(not example.patient_id for example in dataset.examples),
            **{
                name: {"notes": len(part), "patients": len({example.patient for example in part})}
                for name, part in (("train", split.train), ("test", split.test))
            },
        },
        "classes": split.classes,
        "winner": _row(winner, True),
        "majority_baseline": _figures(comparison.baseline),
        "by_class": {
            label: {name: figure._asdict() for name, figure in figures.items()}
            for label, figures in winner.masked.by_class.items()
        },
        "confusion_matrix": confusion_matrix(split.targets(split.test), winner.masked.predicted).tolist(),
        "telling_terms": telling_terms(split),
        "age_and_sex": {
            label: demographics([each for each in dataset.examples if each.label == label]) for label in split.classes
        },
    }


def _row(result: Result, is_winner: bool) -> dict[str, Any]:
    return {
        "model": result.model,
        "oversampling": result.oversampling,
        "settings": ", ".join(f"{name}={value}" for name, value in result.settings.items()),
        "winner": is_winner,
        "cv_macro_f1": round(result.cv_macro_f1, 4),
        **_figures(result.masked),
        **_figures(result.unmasked, "unmasked_"),
        "seconds": round(result.seconds, 4),
    }


def _figures(scored: Scored, prefix: str = "") -> dict[str, float | None]:
    accuracy = scored.accuracy.value and round(scored.accuracy.value, 4)
    return {f"{prefix}accuracy": accuracy} | scored.macro_f1.cells(f"{prefix}macro_f1", digits=4)


def _write_predictions(comparison: Comparison, path: Path) -> None:
    split = comparison.split
    said = [split.classes[target] for target in comparison.winner.masked.predicted]
    write_table(
        path,
        ["note_id", "patient_id", "label", "split", "predicted"],
        [
            *([each.note_id, each.patient_id, each.label, "train", None] for each in split.train),
            *([e.note_id, e.patient_id, e.label, "test", label] for e, label in zip(split.test, said, strict=True)),
        ],
    )
