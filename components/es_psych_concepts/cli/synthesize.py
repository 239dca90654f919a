import json
from collections import Counter
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import write_gold
from es_psych_concepts.pipelines import DEFAULT_PIPELINE, vocabulary_of
from es_psych_concepts.workflows.llm.settings import LlmSettings
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._learning import base_options
from ._llm import model_options
from ._options import claim_file, find_concept, overwrite_option
from ._scoring import EXISTING, out_folder_option, seed_option

FORMAT_VERSION = 1


@click.command(cls=Subcommand)
@click.argument("files", metavar="[SENTENCES]...", nargs=-1, type=EXISTING)
@out_folder_option
@click.option("--per-concept", default=30, type=click.IntRange(1, 1000), help="Sentences to ask the model for.")
@click.option("--others", default=300, type=click.IntRange(0, 100_000), help="Somatic and other sentences to ask for.")
@click.option("--concept", "concepts", multiple=True, help="Ask about this concept only. Repeat it for several.")
@click.option("--sample", type=click.IntRange(min=1), help="Keep this many sentences, as varied as can be.")
@click.option("--weak-labels/--no-weak-labels", default=True, help="Let the rules label further mentions.")
@seed_option
@overwrite_option
@base_options
@model_options
def command(
    files: tuple[Path, ...],
    out: Path,
    per_concept: int,
    others: int,
    concepts: tuple[str, ...],
    sample: int | None,
    weak_labels: bool,
    seed: int,
    overwrite: bool,
    base: PipelineSpec,
    llm_config: dict[str, Any],
) -> None:
    """Make training notes from labelled SENTENCES, from a language model's, or from both.

    With neither, the shipped model-written sentences are used.
    """
    from es_psych_concepts.workflows.synthesis.generation import generate
    from es_psych_concepts.workflows.synthesis.notes import assemble, with_weak_labels
    from es_psych_concepts.workflows.synthesis.sentences import checked, diverse_sample, read_sentences, write_sentences

    notes_file, report_file, generated_file = out / "notes.jsonl", out / "report.json", out / "generated.txt"
    nlp = base.open()
    vocabulary = vocabulary_of(nlp)
    if concepts and not llm_config:
        raise UserError("--concept says what to ask a language model for. Name one with --llm-model.")
    if not files and not llm_config:
        if vocabulary.name != DEFAULT_PIPELINE:
            raise UserError(f"No sentences are shipped for '{vocabulary.name}'. Give SENTENCES or --llm-model.")
        files = (CORPUS / "synthetic",)
    for path in (notes_file, report_file, *([generated_file] if llm_config else [])):
        claim_file(path, overwrite, *files)

    dropped: Counter[str] = Counter()
    sentences = list(read_sentences(files, vocabulary))
    if llm_config:
        wanted = [find_concept(concept, vocabulary) for concept in concepts] or vocabulary.concepts
        model = LlmSettings(**llm_config).open_model()
        generated = generate(model, vocabulary, wanted, per_concept, others, seed, dropped)
        write_sentences(generated, generated_file)
        sentences += generated
    written = diverse_sample(checked(sentences, dropped), sample, seed)
    if not written:
        raise UserError(f"No sentence passed the checks: {dropped.most_common(1)[0][0]}.")
    notes = list(assemble(with_weak_labels(written, nlp) if weak_labels else written, seed))
    write_gold(notes, notes_file)

    labels = [span.label for sentence in written for span in sentence.spans]
    figures = {
        "sentences": len(written),
        "notes": len(notes),
        "concepts": len(set(labels)),
        "written_labels": len(labels),
        "weak_labels": sum(len(note.spans) for note in notes) - len(labels),
    }
    report = {"format": FORMAT_VERSION, **figures, "dropped": dropped, "seed": seed, "vocabulary_hash": vocabulary.hash}
    report_file.write_text(json.dumps(report, indent=1), encoding="utf-8")
    click.echo(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in figures.items()) + f": {notes_file}")
    for reason, count in dropped.most_common():
        click.echo(f"Dropped {count:,} ({reason}).")
