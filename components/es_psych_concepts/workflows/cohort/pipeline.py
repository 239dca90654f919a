"""A cohort remembers its pipeline, so that a forgotten option does not change a study's definitions."""

from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import DEFAULT_PIPELINE, pipeline_names

from ..extract.progress import Say
from ..spec import PipelineSpec

# A spec without a name takes from the cohort whatever it does not give itself.
AS_BEFORE = PipelineSpec("")


def spec_to_dict(spec: PipelineSpec) -> dict[str, Any]:
    """Leave to send notes to another machine is not kept: it has to be given each time."""
    llm = {name: value for name, value in spec.llm.items() if name != "allow_host"}
    llm |= {name: _anywhere(llm[name]) for name in ("prompt", "examples", "cache") if name in llm}
    name = spec.name if spec.name in pipeline_names() else _anywhere(spec.name)
    return {"name": name, "vocabulary": spec.vocabulary and _anywhere(spec.vocabulary), "llm": llm}


def _anywhere(name: str) -> str:
    return str(Path(name).resolve()) if Path(name).exists() else name


def settle_pipeline(given: PipelineSpec, before: dict[str, Any] | None, say: Say) -> PipelineSpec:
    if given.name or not before:
        return PipelineSpec(given.name or DEFAULT_PIPELINE, given.vocabulary, given.llm, given.as_read)
    taken = {
        "--pipeline": before["name"] != DEFAULT_PIPELINE and before["name"],
        "--vocabulary": not given.vocabulary and before["vocabulary"],
        "--llm-model": "model" not in given.llm and before["llm"].get("model"),
    }
    for option, value in taken.items():
        if value and Path(value).is_absolute() and not Path(value).exists():
            raise UserError(
                f"This cohort was made with {option} {value}, which is no longer there. Give {option} its new place, "
                f"or give --pipeline {DEFAULT_PIPELINE} for the built-in rules alone."
            )
        if value:
            say(f"As in the last run: {option} {value}")
    return PipelineSpec(before["name"], given.vocabulary or before["vocabulary"], before["llm"] | given.llm)
