"""The size of the default install, from the files that its packages have in this environment."""

import configparser
import re
import sys
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

MAX_MEGABYTES = 600
BLOCK = 4096
ROOT = Path(__file__).parents[2]
# These are imported only after `require` has found the classifier extra.
BEHIND_AN_EXTRA = re.compile(r"studies/diagnosis/|classifier/(encoder|stored)\.py")


def default_packages():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg", encoding="utf-8")
    waiting = [(line, "") for line in ["pip", *setup["options"]["install_requires"].strip().splitlines()]]
    seen = set()
    while waiting:
        line, extra = waiting.pop()
        requirement = Requirement(line)
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            name = canonicalize_name(requirement.name)
            for key in {(name, each) for each in ("", *requirement.extras)} - seen:
                seen.add(key)
                waiting += [(needed, key[1]) for needed in distribution(name).requires or []]
    return {name for name, _ in seen}


def megabytes(package):
    """As `du` counts: in whole blocks, and with the folders."""
    files = [path for file in distribution(package).files if (path := file.locate()).is_file()]
    blocks = sum(-(-path.stat().st_size // BLOCK) for path in files) + len({path.parent for path in files})
    return blocks * BLOCK / 2**20


def test_the_default_install_is_under_its_limit():
    sizes = {package: megabytes(package) for package in default_packages()}
    largest = {package: round(sizes[package]) for package in sorted(sizes, key=sizes.get, reverse=True)[:8]}
    print(f"The default install takes {sum(sizes.values()):.0f} MB. The largest: {largest}")
    assert {"spacy", "numpy"} <= sizes.keys()
    assert sum(sizes.values()) < MAX_MEGABYTES


def test_modules_import_only_what_the_default_install_has():
    default = default_packages()
    modules = {
        name for name, owners in packages_distributions().items() if default & set(map(canonicalize_name, owners))
    }
    modules |= {"es_psych_concepts", *sys.stdlib_module_names}
    for path in (ROOT / "components").rglob("*.py"):
        imported = re.findall(r"^(?:from|import) (\w+)(?:[\w.]*$|[\w.]* (?:import|as) )", path.read_text("utf-8"), re.M)
        assert BEHIND_AN_EXTRA.search(path.as_posix()) or set(imported) <= modules, path
