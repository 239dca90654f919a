"""A random sample of patients with and without a finding, and a reviewer's judgement of each.

What the output said of each patient is stored with the sample, so no later correction can change its figures.
"""

import json
import random
from hashlib import blake2b
from pathlib import Path
from secrets import randbits
from typing import Any, NamedTuple

from es_psych_concepts.evaluation.validation import Stratum
from es_psych_concepts.vocabulary.folder import origin

from ..cohort.decisions import now
from ..cohort.file import Cohort
from ..cohort.findings import CONFIRMED, IN_FORCE
from ..extract.patients import AFFIRMED
from .deciding import Refused
from .exploring import Subject
from .index import subjects_of
from .record import Entry, record_by_id

YES, NO, UNSURE = JUDGEMENTS = ("yes", "no", "unsure")
MAX_SIZE = 2000
_CORRECTED = f"SELECT DISTINCT kind, label FROM decisions WHERE {IN_FORCE} AND verdict != '{CONFIRMED}'"


class Drawn(NamedTuple):
    position: int
    patient_id: str
    affirmed: int
    digest: bytes
    judgement: str | None
    # What it was when the figures were first shown, and with them what the output had said.
    blind_judgement: str | None
    reviewer: str | None


class Sample(NamedTuple):
    sample: int
    kind: str
    label: str
    reviewer: str
    time: str
    # What was sampled from, and how: see `draw`.
    design: dict[str, Any]
    # In a random order, without the patients who have withdrawn since.
    patients: list[Drawn]

    @property
    def waiting(self) -> list[Drawn]:
        return [each for each in self.patients if not each.judgement]

    def judged(self, affirmed: bool, judgement: str) -> int:
        return sum(each.affirmed == affirmed and each.judgement == judgement for each in self.patients)

    def stratum(self, affirmed: bool) -> Stratum:
        yes = self.judged(affirmed, YES)
        return Stratum(self.design["with" if affirmed else "without"], yes + self.judged(affirmed, NO), yes)


def draw(cohort: Cohort, subject: Subject, sizes: tuple[int, int], reviewer: str, seed: int | None = None) -> int:
    """`sizes` are for the patients with it and without it. Only those whose notes could all be read take part."""
    if not all(1 <= size <= MAX_SIZE for size in sizes):
        raise Refused("validate.bad_size")
    seed = randbits(31) if seed is None else seed
    with cohort.transaction():
        db, vocabulary, generator = cohort.db, cohort.layout.vocabulary, random.Random(seed)
        everyone = [each for (each,) in db.execute("SELECT patient_id FROM patients WHERE complete ORDER BY 1")]
        if not everyone:
            raise Refused("validate.nobody")
        query = (
            "SELECT patient_id FROM standings JOIN notes ON note = person WHERE kind = ? AND label = ? AND status = ?"
        )
        having = {each for (each,) in db.execute(query, (*subject, AFFIRMED))}
        strata = [each for each in everyone if each in having], [each for each in everyone if each not in having]
        drawn = [generator.sample(each, min(size, len(each))) for each, size in zip(strata, sizes, strict=True)]
        options = cohort.about("options")
        design = {
            **{"with": len(strata[0]), "without": len(strata[1]), "drawn": list(map(len, drawn)), "seed": seed},
            "left_out": cohort.one("SELECT count(*) FROM patients") - len(everyone),
            "next_note": cohort.about("next_note"),
            "corrected": any(subject in subjects_of(kind, label, vocabulary) for kind, label in db.execute(_CORRECTED)),
            "pipeline": [Path(options["name"]).name, Path(options["llm"].get("model", "")).name],
            "origin": origin(vocabulary),
            "source": {"version": cohort.release, "name": vocabulary.name, "concepts": len(vocabulary.concepts)}
            | {"hash": vocabulary.hash[:12]},
        }
        row = *subject, reviewer, now(), json.dumps(design)
        sample = db.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
        patients = generator.sample(drawn[0] + drawn[1], sum(map(len, drawn)))
        for position, patient in enumerate(patients, 1):
            digest = digest_of(record_by_id(cohort, patient))
            cohort.insert("sampled", [(sample, position, patient, int(patient in having), digest, *[None] * 4)])
    return sample


def digest_of(record: list[Entry]) -> bytes:
    return blake2b("".join(each.digest for each in record).encode(), digest_size=16).digest()


def record_then(cohort: Cohort, sample: Sample, drawn: Drawn) -> list[Entry]:
    """Without the notes that came after the sample was drawn, which the output that it tests never saw."""
    return [each for each in record_by_id(cohort, drawn.patient_id) if each.note < sample.design["next_note"]]


def samples(cohort: Cohort, where: str = "1", *values: object) -> list[Sample]:
    """The latest first."""
    found = []
    for *about, design in cohort.db.execute(f"SELECT * FROM samples WHERE {where} ORDER BY 1 DESC", values).fetchall():
        rows = cohort.db.execute(f"SELECT {', '.join(Drawn._fields)} FROM sampled WHERE sample = ?", about[:1])
        found.append(Sample._make([*about, json.loads(design), list(map(Drawn._make, rows))]))
    return found


def judge(cohort: Cohort, sample: int, position: int, judgement: str, reviewer: str) -> None:
    if judgement not in JUDGEMENTS:
        raise Refused("decide.bad_status")
    with cohort.transaction():
        query = "UPDATE sampled SET judgement = ?, reviewer = ?, time = ? WHERE sample = ? AND position = ?"
        if not cohort.db.execute(query, (judgement, reviewer, now(), sample, position)).rowcount:
            raise Refused("decide.outdated")
        if not cohort.one("SELECT count(*) FROM sampled WHERE sample = ? AND judgement IS NULL", sample):
            query = "UPDATE sampled SET blind_judgement = judgement WHERE sample = ? AND blind_judgement IS NULL"
            cohort.db.execute(query, (sample,))
