import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from es_psych_concepts import cli
from es_psych_concepts.cli._command import Subcommand


def commands(command=cli.main, path=()):
    if not isinstance(command, click.Group):
        return {" ".join(path): command}
    below = (commands(command.get_command(None, name), (*path, name)) for name in command.list_commands(None))
    return {name: each for found in below for name, each in found.items()}


def invoke(line):
    return CliRunner().invoke(cli.main, line.split())


def test_every_released_command_and_option_keeps_its_name():
    present = commands()
    for line in Path(__file__).with_name("released_options.txt").read_text(encoding="utf-8").splitlines():
        name, released = line.split(":")
        options = {option for param in present[name].params for option in param.opts + param.secondary_opts}
        assert set(released.split()) <= options, name


def test_help_lists_every_command_under_its_job_and_extract_first():
    listed = re.findall(r"^  ([a-z]+)  ", invoke("--help").output, re.MULTILINE)
    modules = [module.name for module in pkgutil.iter_modules(cli.__path__) if not module.name.startswith("_")]
    assert sorted(listed) == modules
    assert listed[0] == "extract"


def test_help_and_version_import_no_spacy():
    code = (
        "import sys; from es_psych_concepts.cli import main\n"
        "for option in ('--help', '--version'): main([option], standalone_mode=False)\n"
        "print('loaded:', [name for name in ('spacy', 'numpy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("loaded: []\n")


def test_the_language_models_options_stand_apart():
    usual, apart = invoke("extract --help").output.split("Options for a language model:")
    assert "--out" in usual and "--llm-" not in usual
    assert len(re.findall(r"^  --llm-", apart, re.MULTILINE)) == len(re.findall(r"^  -", apart, re.MULTILINE)) == 16
    assert "language model:" not in invoke("gold split --help").output


def test_every_command_refuses_a_repeated_option():
    assert [name for name, command in commands().items() if not isinstance(command, Subcommand)] == []


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("evaluate . --out a --pipeline als --pipeline psychiatry", "--pipeline"),
        ("review export . --out=a --out b", "--out"),
        ("explain insomnio --llm-model a --llm-model b", "--llm-model"),
        ("extract . --out a --tables --no-tables", "--tables or --no-tables"),
    ],
)
def test_an_option_with_one_value_is_refused_twice(line, named):
    result = invoke(line)
    assert result.exit_code == 2 and f"{named} can be given only once." in result.output


def test_lists_and_switches_may_be_repeated():
    present = commands()
    context = present["compare"].make_context("compare", ["g", "--out", "a", "--pipeline", "als", "--pipeline", "llm"])
    assert context.params["pipelines"] == ("als", "llm")
    assert present["view"].make_context("view", [".", "--out", "a", "--overwrite", "--overwrite"]).params["overwrite"]


def test_output_survives_a_windows_code_page():
    done = subprocess.run(
        [sys.executable, "-m", "es_psych_concepts", "explain", "Niega alucinación ≥ 2 días."],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    printed = done.stdout.decode("cp1252")
    assert "alucinación" in printed and "hallucinations" in printed
    assert set(re.findall(r"\\u\w{4}", printed)) == {r"\u2265"}
