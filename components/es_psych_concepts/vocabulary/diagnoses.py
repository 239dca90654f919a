"""The names of diagnoses that a site adds in its vocabulary of concepts."""

from dataclasses import replace

from es_psych_concepts.core.errors import UserError

from .model import Phrase, Vocabulary
from .rule_files import read_groups, rules_in

ADDED_NAMES = "diagnoses.txt"


def with_added_names(diagnoses: Vocabulary, concepts: Vocabulary) -> Vocabulary:
    lists, added = dict(diagnoses.lists), []
    for header, line in rules_in(read_groups(ADDED_NAMES, concepts.files.get(ADDED_NAMES, ""), lists)):
        if header.name not in diagnoses.concepts:
            raise UserError(f"{header.place}: '{header.name}' is none of {', '.join(diagnoses.concepts)}.")
        added.append(Phrase(header.name, line.text.removeprefix("!").strip(), excludes=line.text.startswith("!")))
    return replace(diagnoses, phrases=(*diagnoses.phrases, *added), lists=lists) if added else diagnoses
