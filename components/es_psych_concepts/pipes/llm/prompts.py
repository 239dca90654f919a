"""Find a task's prompt: among the vocabulary's files, among ours, or in a file of the user's."""

from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateError, meta
from jinja2.sandbox import SandboxedEnvironment

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.vocabulary import Vocabulary

_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def load_prompt(task: str, name: str, vocabulary: Vocabulary) -> Template:
    files = {f"prompts/{path.name}": path for path in (ASSETS / "prompts").glob("*.jinja")}
    key = f"prompts/{task}.{name}.jinja"
    if key not in vocabulary.files and key not in files and not Path(name).is_file():
        prefix = f"prompts/{task}."
        known = sorted({file.split(".")[1] for file in (*files, *vocabulary.files) if file.startswith(prefix)})
        choices = f"one of {', '.join(known)}, or " if known else ""
        raise UserError(f"The task {task} has no prompt '{name}'. Give --llm-prompt {choices}the path of a file.")
    source = vocabulary.files.get(key) or read_text(files.get(key, Path(name)))
    try:
        tree = _ENVIRONMENT.parse(source)
        if "text" not in meta.find_undeclared_variables(tree):
            raise UserError(f"The prompt '{name}' needs {{{{ text }}}} where the note is to stand.")
        return _ENVIRONMENT.from_string(tree)
    except TemplateError as error:
        raise UserError(f"The prompt '{name}' is no valid Jinja template: {error.message}") from None


def fill(template: Template, text: str, **variables: object) -> str:
    try:
        return template.render(text=text, **variables)
    except TemplateError as error:
        raise UserError(f"The prompt cannot be filled in: {error.message}") from None
