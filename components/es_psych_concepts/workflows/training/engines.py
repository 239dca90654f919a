"""Train each engine, and save it as a whole pipeline whose spans get status like any other."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import load_config

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS, CONFIGS
from es_psych_concepts.evaluation.predictions import docs_of
from es_psych_concepts.gold import write_gold
from es_psych_concepts.io.writers import folder_beside
from es_psych_concepts.pipelines import pipeline_names, use_vocabulary, vocabulary_of
from es_psych_concepts.pipes.trained.encoder import ENCODER
from es_psych_concepts.pipes.trained.gate import RULES, TRAINED
from es_psych_concepts.pipes.trained.spancat import SPANCAT

from ..llm.registry import ADAPTER, TASKS
from ..llm.settings import model_of
from ..spec import PipelineSpec
from .data import Data, digest
from .encoder_training import EncoderSettings, train_encoder
from .hybrid import Fit, HybridFitter
from .provenance import FILE, Provenance, are_real, read_provenance, write_provenance

MERGE = "merge"
MODELS = (SPANCAT, ENCODER)
_OTHER_ENGINES = (RULES, "labeler", "llm")


def claim_folder(out: Path, overwrite: bool, *inputs: Path) -> None:
    """Make sure that saving a pipeline as `out` loses nothing but, if asked, an earlier one."""
    if any(path.resolve().is_relative_to(out.resolve()) for path in inputs):
        raise UserError(f"{out} holds an input of this command. Give --out another name.")
    if out.exists() and any(out.iterdir()):
        if not (out / FILE).is_file():
            raise UserError(f"{out} holds files that are not a trained pipeline. Give --out another name.")
        if not overwrite:
            raise UserError(f"{out} exists already. Give --out another name, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class Training:
    """Each method that makes a pipeline takes overrides for its file in configs/training."""

    base: PipelineSpec
    data: Data
    report: Callable[[str], None]

    def check(self) -> None:
        """Raise now what a wrong base would raise after the training."""
        self._base(without=())

    def spancat(self, overrides: dict[str, Any], kept: str = "model-best") -> Language:
        from spacy.cli.train import train

        with TemporaryDirectory() as name:
            folder = Path(name)
            write_gold(self.data.train, folder / "train.jsonl")
            write_gold(self.data.dev, folder / "dev.jsonl")
            settings: dict[str, Any] = {f"paths.{part}": str(folder / f"{part}.jsonl") for part in ("train", "dev")}
            settings |= {"paths.pipeline": self.base.name, "paths.vocabulary": self.base.vocabulary}
            settings["nlp.lang"] = self.base.words().language
            train(CONFIGS / "training" / "spancat.cfg", folder, overrides=settings | overrides)
            return self._with_models({SPANCAT: spacy.load(folder / kept)}, without=_OTHER_ENGINES)

    def encoder(self, overrides: dict[str, Any]) -> Language:
        holder = spacy.blank(self.base.words().language)
        encoder: Any = holder.add_pipe("psych_encoder", ENCODER)
        train_encoder(
            encoder, self.data, self.base.open(), EncoderSettings(**_settings(ENCODER, overrides)), self.report
        )
        return self._with_models({ENCODER: holder}, without=_OTHER_ENGINES)

    def lora(self, overrides: dict[str, Any], unfinished: Path) -> Language:
        """The checkpoints, and the adapter until the pipeline is saved, are kept in the folder `unfinished`."""
        from .lessons import rule_examples
        from .lora import LoraSettings, train_lora

        nlp = self._base(without=_OTHER_ENGINES)
        vocabulary, own = vocabulary_of(nlp), self.base.vocabulary
        examples = rule_examples(vocabulary, Path(own) if own and Path(own).is_dir() else ASSETS / vocabulary.name)
        settings = LoraSettings(**_settings("lora", overrides))
        adapter = train_lora(self.data, examples, nlp, settings, unfinished, self.report)
        config = {"task": {"@llm_tasks": TASKS["tuned"][0]}, "model": {"@llm_models": ADAPTER, "concurrency": 32}}
        nlp = self._base(without=_OTHER_ENGINES)
        nlp.add_pipe("llm", before=MERGE, config=config)
        model_of(nlp).name = str(adapter.resolve())
        use_vocabulary(nlp, vocabulary)
        return nlp

    def hybrid(self, sources: Sequence[Language], false_cost: float) -> tuple[Language, list[Fit]]:
        """The rules with the best combination of the sources' models, and the fit of each combination."""
        models = {name: source for name in MODELS for source in sources if name in source.pipe_names}
        if not models:
            raise UserError("A hybrid is made from the pipelines of `train spancat` and `train encoder`.")
        nlp = self._with_models(models)
        if RULES not in nlp.pipe_names:
            raise UserError(f"A hybrid needs a pipeline with rules, and '{self.base.name}' has none.")
        gate: Any = nlp.get_pipe(TRAINED)
        fits = HybridFitter(self.data.dev, list(docs_of(nlp, self.data.dev)), gate, false_cost).fits()
        best = fits[0]
        chosen = {name: models[name] for name in best.models}
        return self._with_models(chosen, routes=best.routes, **best.thresholds._asdict()), fits

    def save(self, nlp: Language, out: Path, sources: Sequence[Path] = ()) -> None:
        """`sources` are the pipelines that it took models from. `out` is replaced only once the new one is whole."""
        is_ours = self.base.name in pipeline_names()
        records = [read_provenance(folder) for folder in (*sources, *([] if is_ours else [Path(self.base.name)]))]
        is_real = are_real([*self.data.train, *self.data.dev]) or any(
            not each or each.saw_real_notes for each in records
        )
        nlp.meta["name"] = out.name
        with folder_beside(out) as scratch:
            nlp.to_disk(folder := scratch / "pipeline")
            write_provenance(Provenance(is_real, self.training_notes), folder)
            if out.exists():
                shutil.rmtree(out)
            folder.replace(out)
        self.report(
            f"Saved {out}" + (". It may hold words of real notes: keep it as you keep them." if is_real else "")
        )

    @property
    def training_notes(self) -> str:
        return digest(note.text for note in self.data.train)

    def _base(self, without: Sequence[str]) -> Language:
        nlp = self.base.open()
        if TRAINED in nlp.component_names or MERGE not in nlp.pipe_names:
            raise UserError(f"'{self.base.name}' must have a merge step and no trained engine to be built on.")
        for name in set(without).intersection(nlp.component_names):
            # spaCy would remember that it was disabled, and disable a new component of that name.
            nlp.enable_pipe(name)
            nlp.remove_pipe(name)
        return nlp

    def _with_models(
        self,
        models: dict[str, Language],
        without: Sequence[str] = (),
        routes: dict[str, list[str]] | None = None,
        **thresholds: Any,
    ) -> Language:
        nlp = self._base(without)
        vocabulary = vocabulary_of(nlp)
        for name, source in models.items():
            nlp.add_pipe(name, source=source, before=MERGE)
        nlp.add_pipe("psych_trained", TRAINED, before=MERGE, config={"models": list(models), **thresholds})
        merge = nlp.config.interpolate()["components"][MERGE]
        engines = list(dict.fromkeys([*merge["engines"], TRAINED]))
        # The engines that the fit knows nothing of keep the concepts that it routes.
        others = [engine for engine in engines if engine not in (RULES, TRAINED)]
        routes = {concept: chosen + others for concept, chosen in (routes or {}).items()}
        nlp.replace_pipe(MERGE, merge["factory"], config={"engines": engines, "routes": merge["routes"] | routes})
        use_vocabulary(nlp, vocabulary)
        return nlp


def _settings(name: str, overrides: dict[str, Any]) -> dict[str, Any]:
    return dict(load_config(CONFIGS / "training" / f"{name}.cfg")[name]) | overrides
