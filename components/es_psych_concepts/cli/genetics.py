from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError

from ._command import Subgroup
from ._options import claim_file, overwrite_option
from ._scoring import EXISTING

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group(cls=Subgroup)
def command() -> None:
    """Take phenotypes into genetic studies."""


@command.command()
@click.argument("phenotypes", type=EXISTING)
@click.argument("carriers", type=_FILE)
@click.option("--concept", "columns", multiple=True, metavar="C", help="Test this column only. Repeatable.")
@click.option("--all-sequenced", is_flag=True, help="Take every patient whom CARRIERS leaves out as no carrier.")
@click.option("--out", required=True, type=_NEW_FILE, help="A .csv or .xlsx file.")
@overwrite_option
def validate(
    phenotypes: Path, carriers: Path, columns: tuple[str, ...], all_sequenced: bool, out: Path, overwrite: bool
) -> None:
    """Test whether cases are more often carriers, for each way of classifying.

    PHENOTYPES is a folder from `extract`, or a table of ids with a column of 1 and 0 for each way. CARRIERS has a row
    for everyone who was sequenced, with an id and a column `carrier` of 1 or 0.
    """
    from es_psych_concepts.io.writers import write_table
    from es_psych_concepts.studies.genetics.enrichment import Enrichment, enrichment
    from es_psych_concepts.studies.genetics.phenotypes import read_carriers, read_phenotypes

    from ._printing import echo_table

    claim_file(out, overwrite, phenotypes, carriers)
    ways = read_phenotypes(phenotypes, columns)
    patients = next(iter(ways.values())).keys()
    sequenced = read_carriers(carriers, patients if all_sequenced else None)
    if not any(map(sequenced.get, patients)):
        raise UserError(f"No carrier of {carriers} is in {phenotypes}. Check that the two have the same ids.")
    rows = [{"phenotype": name} | enrichment(phenotype, sequenced)._asdict() for name, phenotype in ways.items()]
    write_table(out, ["phenotype", *Enrichment._fields], rows)
    echo_table(rows)


@command.command()
@click.argument("phenotypes", type=EXISTING)
@click.option(
    "--concept", "columns", multiple=True, required=True, metavar="C", help="A concept or column. Repeatable."
)
@click.option("--fam", type=_FILE, help="Write the individuals of this .fam file, with their family ids.")
@click.option("--out", required=True, type=_NEW_FILE, help="The file for PLINK's --pheno.")
@overwrite_option
def plink(phenotypes: Path, columns: tuple[str, ...], fam: Path | None, out: Path, overwrite: bool) -> None:
    """Write a PLINK phenotype file from PHENOTYPES: a folder from `extract`, or a table of ids with 1 and 0."""
    from es_psych_concepts.studies.genetics.phenotypes import read_phenotypes
    from es_psych_concepts.studies.genetics.plink import read_families, write_phenotypes

    claim_file(out, overwrite, phenotypes, fam)
    count = write_phenotypes(read_phenotypes(phenotypes, columns), out, read_families(fam) if fam else None)
    click.echo(f"Wrote {count:,} people to {out}: 2 is a case, 1 a control, -9 unknown.")
