"""PLINK's phenotype file: FID, IID, then 2 for a case, 1 for a control and -9 for unknown."""

from pathlib import Path

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.writers import whole_file

from .phenotypes import Phenotype

_CODES = {True: "2", False: "1", None: "-9"}


def read_families(fam: Path) -> dict[str, str]:
    """The family of each individual in a .fam file. PLINK matches people by both ids."""
    families: dict[str, str] = {}
    for number, line in enumerate(read_text(fam).splitlines(), 1):
        if not (fields := line.split()):
            continue
        if len(fields) < 5:
            raise UserError(f"{fam}, line {number}: a .fam file has six fields on each line.")
        if families.setdefault(fields[1], fields[0]) != fields[0]:
            raise UserError(f"{fam}, line {number}: two families have this individual id, so it names no one patient.")
    return families


def write_phenotypes(phenotypes: dict[str, Phenotype], path: Path, families: dict[str, str] | None = None) -> int:
    """Write everyone, with the patient's id as the family's too; or only the individuals of `families`."""
    patients = dict.fromkeys(person for phenotype in phenotypes.values() for person in phenotype)
    if families is None:
        if spaced := [person for person in patients if len(person.split()) > 1]:
            raise UserError(f"PLINK allows no blank in an id, as '{spaced[0]}' has.")
        families = {person: person for person in patients}
    elif patients.keys().isdisjoint(families):
        raise UserError("No patient's id is an individual id of the .fam file.")
    header = ["FID", "IID", *("_".join(name.split()) for name in phenotypes)]
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        print(*header, sep="\t", file=file)
        for person, family in families.items():
            print(family, person, *(_CODES[each.get(person)] for each in phenotypes.values()), sep="\t", file=file)
    return len(families)
