"""What a cohort can be asked about: its concepts, medications, diagnoses and scales, with their names."""

from functools import cached_property

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import DIAGNOSES_KEY, MEDICATIONS_KEY, SCALES_KEY
from es_psych_concepts.core.texts import text_table
from es_psych_concepts.vocabulary import Wording, load_vocabulary
from es_psych_concepts.vocabulary.medications import Ingredient, ingredients_of
from es_psych_concepts.vocabulary.scales import Scale, scales_of

from ..cohort.findings import MENTIONS, Cells
from ..extract.layout import Layout


class Subjects:
    def __init__(self, layout: Layout, language: str = "en") -> None:
        self.vocabulary, self.language = layout.vocabulary, language
        self.kinds = [MENTIONS, *filter(layout.span_tables.__contains__, (MEDICATIONS_KEY, DIAGNOSES_KEY))]
        self.wording = Wording(layout.vocabulary, language)

    @cached_property
    def _ingredients(self) -> dict[str, Ingredient]:
        return ingredients_of(self.vocabulary)

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        return scales_of(self.vocabulary)

    @cached_property
    def _diagnoses(self) -> Wording:
        return Wording(load_vocabulary("diagnosis"), self.language)

    def labels(self, kind: str) -> list[str]:
        if kind not in self.kinds:
            return []
        if kind == MEDICATIONS_KEY:
            return list(self._ingredients)
        if kind == DIAGNOSES_KEY:
            return [each.id for each in self._diagnoses.vocabulary.concepts.values() if each.domain == "diagnosis"]
        return list(self.vocabulary.concepts)

    def name(self, kind: str, label: str) -> str:
        if kind == MEDICATIONS_KEY:
            # The first of an ingredient's names is its Spanish one, except for those in this table.
            if label in text_table("ingredient"):
                return self.wording.texts(f"ingredient.{label}")
            names = self._ingredients[label].names if label in self._ingredients else ()
            return names[0] if names and self.language == "es" else label
        if kind == SCALES_KEY:
            return self._scales[label].name if label in self._scales else label
        return (self._diagnoses if kind == DIAGNOSES_KEY else self.wording).name(label)

    def by_name(self, kind: str) -> list[tuple[str, str]]:
        """Each label with its name, in the names' order."""
        return sorted(((label, self.name(kind, label)) for label in self.labels(kind)), key=lambda each: fold(each[1]))

    def definition(self, kind: str, label: str) -> str:
        if kind in (MEDICATIONS_KEY, SCALES_KEY):
            return ""
        return (self._diagnoses if kind == DIAGNOSES_KEY else self.wording).definition(label)

    def family(self, kind: str, label: str) -> str:
        """The name of a concept's domain, or of a medication's class."""
        if kind == MEDICATIONS_KEY:
            known = self._ingredients.get(label)
            return self.wording.texts.name("drug", known.drug_class if known else "unclassed")
        return self.wording.domain(label) if kind == MENTIONS else ""

    def narrower(self, kind: str, label: str) -> list[str]:
        """The label and all that count for it."""
        lineages = self.vocabulary.lineages.items() if kind == MENTIONS else ()
        return [each for each, lineage in lineages if label in lineage] or [label]

    def cells(self, kind: str, label: str) -> Cells:
        """What is known of a finding from its label alone."""
        if kind == MEDICATIONS_KEY:
            return {"atc": self._ingredients[label].atc or None, "class": self._ingredients[label].drug_class}
        return {"main": 0} if kind == DIAGNOSES_KEY else {}
