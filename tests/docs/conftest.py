import click
import pytest

from es_psych_concepts.cli import main

_PROGRAMS = (["psych-concepts"], ["python", "run.py"], ["python", "-m", "es_psych_concepts"])


@pytest.fixture
def parse(monkeypatch):
    """Check the options of a command line of ours, whose files need not exist. Returns its arguments, else None."""

    def parse(words):
        ours = next((words[len(program) :] for program in _PROGRAMS if words[: len(program)] == program), None)
        if not ours or words[1:3] == ["run.py", "test"]:
            return None
        command, context, arguments = main, None, ours
        while isinstance(command, click.Group) and not arguments[0].startswith("-"):
            context = click.Context(command, parent=context, **command.context_settings)
            name, *arguments = arguments
            command = command.get_command(context, name)
            assert command, f"There is no command '{name}': {words}"
        with monkeypatch.context() as patch:
            for param in command.params:
                if isinstance(param.type, click.Path):
                    patch.setattr(param.type, "exists", False)
            if not {"--help", "--version"} & set(arguments):
                command.make_context(command.name, list(arguments), parent=context)
        return ours

    return parse
