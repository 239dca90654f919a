import csv
import math
import subprocess
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.studies.genetics.enrichment import enrichment

NOTES = """\
id,patient_id,text
1,007,He has a mild intellectual disability.
2,007,Seen in the clinic and doing well today.
3,p2,There is no intellectual disability at all.
4,p3,Seen in the clinic and doing well today.
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, **files):
    for name, text in files.items():
        Path(".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def lines(name):
    return [line.split("\t") for line in Path(name).read_text(encoding="utf-8").splitlines()]


def from_counts(*cells):
    kinds = [(True, True), (True, False), (False, True), (False, False)]
    people = [kind for kind, count in zip(kinds, cells, strict=True) for _ in range(count)]
    return enrichment(*({str(i): person[side] for i, person in enumerate(people)} for side in (0, 1)))


def test_the_figures_are_those_of_r():
    # fisher.test(matrix(c(5, 9, 11, 580), 2, byrow = TRUE)); R finds its roots to about three digits.
    assert from_counts(5, 9, 11, 580)[-4:] == pytest.approx((28.58, 6.4654, 116.01, 1.1453e-05), rel=2e-3)


def test_an_empty_cell_has_an_open_interval_and_an_empty_margin_no_figures():
    result = from_counts(3, 0, 1, 20)
    assert result.odds_ratio == result.high == math.inf > result.low > 1
    assert from_counts(0, 0, 1, 20)[-4:] == (None,) * 4


def test_validate_tests_each_column_and_leaves_out_the_unknown():
    ways = "note_id,patient_id,rules,model\n1,a,0,\n2,a,1,0\n3,b,0,1\n4,c,0,0\n5,unsequenced,1,1\n"
    carriers = "Rare variants\n\nIID;Carrier;Gene\na;Yes;X\nb;no;\n\nc;0;\nno notes;1;Y\n"
    assert run("genetics validate ways.csv carriers.csv --out odds.csv", ways_csv=ways, carriers_csv=carriers)
    _, rules, model = csv.reader(Path("odds.csv").read_text(encoding="utf-8").splitlines())
    assert (rules[:7], model[:7]) == (["rules", *"10022", "inf"], ["model", *"01013", ""])


def test_an_infinite_odds_ratio_is_written_to_a_workbook():
    files = {"ways_csv": "id,rules\na,1\nb,1\nc,0\n", "carriers_csv": "id\na\n"}
    assert run("genetics validate ways.csv carriers.csv --all-sequenced --out odds.xlsx", **files).exit_code == 0
    row = dict(zip(*openpyxl.load_workbook("odds.xlsx").active.values, strict=True))
    assert (row["odds_ratio"], row["high"], row["control_carriers"], row["p"]) == ("inf", "inf", 0, 1)


def test_a_list_of_carriers_will_do_if_everyone_was_sequenced():
    files = {"ways_csv": "id,rules\na,1\nb,1\nc,0\n", "carriers_csv": "id\na\n"}
    run("genetics validate ways.csv carriers.csv --all-sequenced --out odds.csv", **files)
    assert lines("odds.csv")[1][0].startswith("rules,1,1,0,1,0,")


@pytest.mark.parametrize(
    ("carriers", "message"),
    [
        ("id\na\nb\n", "everyone who was sequenced"),
        ("id,carrier\na,2\n", "must be 1, 0 or empty"),
        ("id,carrier\na,1\n,0\n", "id is empty"),
        ("id,carrier\nz,1\n", "No carrier of"),
        ("name,carrier\na,1\n", "has no ids"),
    ],
)
def test_a_doubtful_file_of_carriers_is_refused(carriers, message):
    files = {"ways_csv": "id,rules\na,1\nb,0\n", "carriers_csv": carriers}
    result = run("genetics validate ways.csv carriers.csv --out odds.csv", **files)
    assert (result.exit_code, message in result.output, Path("odds.csv").exists()) == (1, True, False)


@pytest.mark.parametrize("source", ["out", "out/patients.csv", "out/notes.csv"])
def test_plink_has_the_patients_in_whom_the_concept_was_never_mentioned(source):
    run("extract notes.csv --pipeline intellectual_disability --out out", notes_csv=NOTES)
    assert run(f"genetics plink {source} --concept intellectual_disability --out id.pheno").exit_code == 0
    header = ["FID", "IID", "intellectual_disability"]
    assert lines("id.pheno") == [header, ["007", "007", "2"], ["p2", "p2", "1"], ["p3", "p3", "1"]]


def export_with_families():
    ways = "patient_id,x\na,1\nb,0\nc,0\nc,\nunsequenced,1\n"
    fam = "".join(f"f1 {person} 0 0 1 -9\n" for person in "abcd")
    run("genetics plink ways.csv --concept x --fam study.fam --out x.pheno", ways_csv=ways, study_fam=fam)


def test_plink_takes_family_ids_and_never_makes_a_control_of_the_unknown():
    export_with_families()
    assert lines("x.pheno")[1:] == [["f1", "a", "2"], ["f1", "b", "1"], ["f1", "c", "-9"], ["f1", "d", "-9"]]


def test_a_patient_with_a_failed_note_is_a_case_or_unknown():
    wide = "patient_id,failed_notes,x\na,1,affirmed\nb,1,denied\nc,0,denied\n"
    run("genetics plink wide.csv --concept x --out x.pheno", wide_csv=wide)
    assert [code for _, _, code in lines("x.pheno")[1:]] == ["2", "-9", "1"]


def test_plink_refuses_an_id_with_a_blank():
    result = run("genetics plink ways.csv --concept x --out x.pheno", ways_csv="id,x\nAB 12,1\n")
    assert (result.exit_code, "no blank" in result.output) == (1, True)


@pytest.mark.real
def test_plink_itself_reads_the_file():
    export_with_families()
    Path("study.ped").write_text("".join(f"f1 {person} 0 0 1 -9 A C\n" for person in "abcd"))
    Path("study.map").write_text("1 rs1 0 100\n")
    command = "plink1.9 --file study --pheno x.pheno --pheno-name x --make-bed --memory 256 --out read"
    subprocess.run(command.split(), check=True, capture_output=True)
    assert [line.split()[-1] for line in Path("read.fam").read_text().splitlines()] == ["2", "1", "-9", "-9"]
