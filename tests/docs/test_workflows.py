"""The wiring of project.yml, as this environment's spaCy reads it."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import srsly
from weasel.util import load_project_config

ROOT = Path(__file__).parents[2]
WRITTEN = srsly.read_yaml(ROOT / "project.yml")
# Whatever lies here was made by some earlier run, and is not in a fresh clone.
MADE = re.compile(r"(results|training|packages)/|corpus/\w+\.(jsonl|spacy)")


def load(folder, **overrides):
    shutil.copy(ROOT / "project.yml", folder)
    return {command["name"]: command for command in load_project_config(folder, overrides=overrides)["commands"]}


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    return load(tmp_path_factory.mktemp("project"))


def outputs(commands):
    return {path for command in commands for path in command.get("outputs", [])}


def missing(command, made):
    shipped = [path for path in command["deps"] if not MADE.match(path) and (ROOT / path).exists()]
    return set(command["deps"]) - set(shipped) - made


def test_variables_leave_each_list_its_items(commands):
    for written in WRITTEN["commands"]:
        for key in written.keys() & {"script", "deps", "outputs"}:
            assert len(commands[written["name"]][key]) == len(written[key]), written["name"]


def test_a_gold_file_of_ones_own_reaches_the_training(tmp_path):
    command = load(tmp_path, **{"vars.gold": "ours.jsonl"})["train-hybrid"]
    assert "ours.jsonl" in command["deps"] and "ours.jsonl" in command["script"][0].split()


@pytest.mark.parametrize("workflow", WRITTEN["workflows"])
def test_each_step_needs_only_what_is_shipped_or_made_before_it(commands, workflow):
    steps = [commands[name] for name in WRITTEN["workflows"][workflow]]
    for position, step in enumerate(steps):
        assert not missing(step, outputs(steps[:position])), step["name"]


@pytest.mark.parametrize("name", [command["name"] for command in WRITTEN["commands"]])
def test_each_command_parses_and_some_other_makes_what_it_needs(commands, parse, name):
    assert not missing(commands[name], outputs(command for command in commands.values() if command["name"] != name))
    for line in commands[name]["script"]:
        parse(shlex.split(line))


def test_the_github_workflow_runs_the_readmes_commands_on_every_system():
    (job,) = srsly.read_yaml(ROOT / ".github/workflows/readme.yml")["jobs"].values()
    readme = (ROOT / "README.md").read_text(encoding="utf-8").splitlines()
    commands = [line.strip() for line in readme if line.startswith("    python run.py")]
    assert [step["run"] for step in job["steps"][-2:]] == commands[:2]
    assert {name.split("-")[0] for name in job["strategy"]["matrix"]["os"]} == {"windows", "macos", "ubuntu"}
