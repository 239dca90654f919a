"""Registers the models and tasks with spacy-llm, without importing it: that would import torch."""

import logging

from spacy.util import registry

from es_psych_concepts.pipes.llm.huggingface import HuggingFaceModel
from es_psych_concepts.pipes.llm.server import ServerModel
from es_psych_concepts.pipes.llm.tasks.diagnosis import DiagnosisTask
from es_psych_concepts.pipes.llm.tasks.extract import ExtractClassifyTask, ExtractTask
from es_psych_concepts.pipes.llm.tasks.free_text import FreeTextTask
from es_psych_concepts.pipes.llm.tasks.joint import JointTask
from es_psych_concepts.pipes.llm.tasks.presence import PresenceTask
from es_psych_concepts.pipes.llm.tasks.tuned import TunedTask
from es_psych_concepts.pipes.llm.tasks.verify import VerifyTask
from es_psych_concepts.pipes.llm.tasks.yes_no import ZeroShotTask
from es_psych_concepts.pipes.llm.tuned import ADAPTER, CUED, AdapterModel, CuedTask

from .few_shot import FewShotTask

SERVER = "es_psych_concepts.Server.v1"
HUGGING_FACE = "es_psych_concepts.HuggingFace.v1"
TASKS = {
    "joint": ("es_psych_concepts.Joint.v1", JointTask),
    "presence": ("es_psych_concepts.Presence.v1", PresenceTask),
    "zero-shot": ("es_psych_concepts.ZeroShot.v1", ZeroShotTask),
    "few-shot": ("es_psych_concepts.FewShot.v1", FewShotTask),
    "free-text": ("es_psych_concepts.FreeText.v1", FreeTextTask),
    "verify": ("es_psych_concepts.Verify.v1", VerifyTask),
    "extract": ("es_psych_concepts.Extract.v1", ExtractTask),
    "extract-classify": ("es_psych_concepts.ExtractClassify.v1", ExtractClassifyTask),
    "tuned": ("es_psych_concepts.Tuned.v1", TunedTask),
}

for _name in ("llm_models", "llm_tasks"):
    if _name not in registry.get_registry_names():
        registry.create(_name, entry_points=True)
llm_models, llm_tasks = registry.llm_models, registry.llm_tasks  # type: ignore[attr-defined]

# spacy-llm's debug messages hold whole notes.
logging.getLogger("spacy_llm").addFilter(lambda record: record.levelno > logging.DEBUG)

for _name, _task in TASKS.values():
    llm_tasks.register(_name, func=_task)
llm_tasks.register("es_psych_concepts.Diagnosis.v1", func=DiagnosisTask)
llm_tasks.register(CUED, func=CuedTask)
llm_models.register(ADAPTER, func=AdapterModel)
llm_models.register(SERVER, func=ServerModel)
llm_models.register(HUGGING_FACE, func=HuggingFaceModel)
