"""Follow each page of the docs as a reader would: run its code and commands in order, and open its links."""

import re
import shlex
import shutil
import subprocess
import textwrap
from contextlib import suppress
from pathlib import Path

import click
import pytest
import srsly
from click.testing import CliRunner
from spacy.pipeline import EntityRuler

from es_psych_concepts.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PROJECT = srsly.read_yaml(ROOT / "project.yml")
BLOCK = re.compile(
    r"^(?:`(?P<file>\S+)`\n)?```(?P<language>\w*)\n(?P<fenced>.*?)^```|(?<=\n\n)(?P<indented>(?: {4}[^\n]*\n)+)",
    re.MULTILINE | re.DOTALL,
)
# Of these commands, only the options are checked.
NOT_RUN = {
    "it needs a language model": r"--llm-(model|url)",
    "it runs until it is stopped": r"^cohort open ",
    "it needs a database": r"\.sql ",
    "it takes minutes": r"^(benchmark|train|experiment) ",
    "it needs a trained model": r"training/(hybrid|lora)",
    "it needs a workbook that a reviewer filled in": r"import results/passages|--decisions",
}
# Options that make a command quick, without changing what the next one finds.
QUICKER = {"classify": ["--model", "decision-tree"], "synthesize": ["--sample", "50"]}
QUICKER |= {name: ["--resamples", "20"] for name in ("evaluate", "compare")}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    titles = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture
def follow(parse):
    def follow(line):
        if named := re.search(r"spacy project run ([a-z][\w-]*)", line):
            assert named[1] in [*PROJECT["workflows"], *(command["name"] for command in PROJECT["commands"])]
        if not line.startswith(("psych-concepts ", "python ")):
            return None
        return parse(shlex.split(line, comments=True))

    return follow


@each_page
def test_the_code_and_commands_run(page, follow, tmp_path, monkeypatch):
    run_page(page, follow, tmp_path, monkeypatch)


@pytest.mark.real
def test_the_first_study_runs_in_r_and_prints_what_the_page_shows(follow, tmp_path, monkeypatch):
    page = ROOT / "docs/guide/first-study.md"
    run_page(page, follow, tmp_path, monkeypatch)
    blocks = list(BLOCK.finditer(page.read_text(encoding="utf-8")))
    code, shown = ("".join(each["fenced"] for each in blocks if each["language"] == kind) for kind in ("r", "text"))
    Path("study.R").write_text(code, encoding="utf-8")
    done = subprocess.run(["Rscript", "study.R"], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", shown)
    assert Path("results/insomnia.pdf").stat().st_size > 1000


def run_page(page, follow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "assets/examples", "assets/examples")
    shutil.copytree(ROOT / "corpus", "corpus")
    for notes in Path("corpus/notes").iterdir():
        if notes.stem not in ("child", "emergency"):  # two files are enough, and quicker
            notes.unlink()
    # spaCy's own ruler takes minutes to load every rule.
    add_patterns = EntityRuler.add_patterns
    monkeypatch.setattr(EntityRuler, "add_patterns", lambda ruler, patterns: add_patterns(ruler, list(patterns)[:50]))
    names = {}
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        text = block["fenced"] or textwrap.dedent(block["indented"])
        if block["file"]:
            Path(block["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["file"]).write_text(text, encoding="utf-8")
        elif block["language"] == "python":
            code = compile(text, page.name, "exec")
            if "pyspark" not in text:  # Spark needs Java and an extra
                exec(code, names)
        else:
            for arguments in filter(None, map(follow, text.splitlines())):
                if not re.search("|".join(NOT_RUN.values()), " ".join(arguments)):
                    result = CliRunner().invoke(main, arguments + QUICKER.get(arguments[0], []), catch_exceptions=False)
                    assert result.exit_code == 0, f"{arguments}: {result.output}"


@each_page
def test_commands_inside_sentences_parse(page, follow):
    for line in re.findall(r"`([^`…]+)`", prose(page)):
        words = line.split()
        if words and words[0] in main.list_commands(None) and " --" in line:
            words.insert(0, "psych-concepts")
        with suppress(click.MissingParameter):  # a sentence names only the part that it is about
            follow(" ".join(words))


@each_page
def test_the_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_some_other_page_leads_to_each_page():
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}
    assert [page for page in ROOT.glob("docs/**/*.md") if page.resolve() not in linked] == []


def test_the_pages_that_the_code_names_exist():
    files = [*ROOT.glob("components/**/*.py"), *ROOT.glob("configs/**/*.cfg"), *ROOT.glob("assets/**/*.txt")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named and [name for name in named if not (ROOT / name).is_file()] == []
