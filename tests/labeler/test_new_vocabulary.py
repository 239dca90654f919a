"""Follows docs/guide/new-vocabulary.md: writes its files, runs its commands and checks its table."""

import csv
import re
from pathlib import Path

from click.testing import CliRunner

from es_psych_concepts.cli import main

GUIDE = (Path(__file__).parents[2] / "docs" / "guide" / "new-vocabulary.md").read_text(encoding="utf-8")


def test_the_guide_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in re.findall(r"^`(\S+)`\n```\w+\n(.*?)```", GUIDE, re.MULTILINE | re.DOTALL):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")
    for arguments in re.findall(r"^psych-concepts (.+)", GUIDE, re.MULTILINE):
        result = CliRunner().invoke(main, arguments.split())
        assert result.exit_code == 0, result.output

    header, *rows = [
        [cell.strip() for cell in row.split("|")] for row in re.findall(r"^\| (.+)\|$", GUIDE, re.MULTILINE)
    ]
    with Path("results/parkinson/mentions.csv").open(encoding="utf-8-sig") as file:
        assert [[row[column] for column in header] for row in csv.DictReader(file)] == rows
    assert Path("results/updrs.png").read_bytes().startswith(b"\x89PNG")
