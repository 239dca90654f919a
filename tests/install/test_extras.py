"""What happens when a command needs an extra that is not installed."""

import configparser
import re
import runpy
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import ASSETS

ROOT = Path(__file__).parents[2]
NOTES = str(ASSETS / "examples" / "notes.csv")


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The names of run.py, set to use this environment. Each call of pip is recorded in `pip`, and not made."""
    names = runpy.run_path(str(ROOT / "run.py"))["main"].__globals__
    names |= {"PYTHON": sys.executable, "STAMP": tmp_path / "installed", "pip": []}
    monkeypatch.setattr("venv.create", lambda *args, **options: None)
    monkeypatch.setattr("subprocess.call", lambda command, cwd: names["pip"].append(command[-1]))
    return names


@pytest.mark.parametrize("arguments", [[NOTES, "--format", "parquet"], ["notes.parquet"]], ids=["writing", "reading"])
def test_without_parquet_the_message_gives_the_command_before_any_work(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Path("notes.parquet").write_bytes(b"PAR1")
    result = CliRunner().invoke(main, ["extract", *arguments, "--out", "out"])
    assert result.exit_code == 1 and '-m pip install "es_psych_concepts[parquet]"' in result.output
    assert not Path("out").exists()


def test_run_py_installs_the_extra_and_then_runs_the_command(launcher, tmp_path, monkeypatch, capfd):
    (absent := tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError(name='pyarrow')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=";" if sys.platform == "win32" else ":")
    monkeypatch.setattr("subprocess.call", lambda command, cwd: absent.unlink() if "[parquet]" in command[-1] else 0)
    assert launcher["main"](["extract", NOTES, "--format", "parquet", "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / "mentions.parquet").is_file()
    printed = capfd.readouterr().err
    assert "Installing the 'parquet' extra" in printed and "Error" not in printed


def test_run_py_installs_each_extra_once_and_stops_if_that_does_not_help(launcher):
    needs = iter(["hf", "parquet", "parquet"])
    launcher["run"] = lambda arguments: (1, next(needs))
    with pytest.raises(SystemExit, match="'parquet' extra was installed, but"):
        launcher["main"](["extract"])
    assert launcher["pip"] == [".", ".[hf]", ".[hf,parquet]"]


def test_run_py_keeps_the_extras_after_an_upgrade_and_returns_the_commands_status(launcher):
    launcher["STAMP"].write_text("an-earlier-hash parquet")
    launcher["run"] = lambda arguments: (3, None)
    assert [launcher["main"](["extract"]) for _ in range(2)] == [3, 3]
    assert launcher["pip"] == [".[parquet]"]


def test_every_extra_that_the_code_asks_for_exists():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg", encoding="utf-8")
    code = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "components").rglob("*.py"))
    asked = set(re.findall(r'(?:require\([^(),]+, |EXTRA = )"([\w-]+)"', code))
    assert {"hf", "parquet"} <= asked <= set(setup["options.extras_require"])
