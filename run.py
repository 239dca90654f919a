"""Run the product from a fresh clone: installs it into .venv/ on first use, and each extra when a command needs it.

python run.py COMMAND ...    any psych-concepts command, such as: extract notes.csv --out results
python run.py test ...       the tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# The hash of setup.cfg at the last installation, then the extras that were installed.
STAMP = ENVIRONMENT / "installed"
# See core/extras.py, which cannot be imported before the installation.
REQUEST_VARIABLE = "PSYCH_CONCEPTS_EXTRA_REQUEST"


def install(*wanted: str) -> bool:
    """Returns whether there was anything to install."""
    current = hashlib.sha256((ROOT / "setup.cfg").read_bytes()).hexdigest()
    recorded, *extras = (STAMP.read_text().split() if STAMP.is_file() else []) or [""]
    new = [extra for extra in wanted if extra not in extras]
    if recorded == current and not new:
        return False
    what = f"the '{new[0]}' extra" if new else "es_psych_concepts"
    print(f"Installing {what} into {ENVIRONMENT}. This can take a few minutes, once.", file=sys.stderr)
    if not recorded:
        venv.create(ENVIRONMENT, with_pip=True)
    # All the extras together, so that pip picks versions that suit every one of them.
    extras += new
    target = f".[{','.join(extras)}]" if extras else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    STAMP.write_text(" ".join([current, *extras]))
    return True


def run(arguments: list[str]) -> tuple[int, str | None]:
    """The command's exit status, and the extra that it failed for want of."""
    with TemporaryDirectory() as folder:
        request = Path(folder) / "extra"
        variables = os.environ | {REQUEST_VARIABLE: str(request)}
        child = subprocess.Popen([PYTHON, "-m", "es_psych_concepts", *arguments], env=variables)
        while child.returncode is None:
            try:
                child.wait()
            except KeyboardInterrupt:
                continue  # The command got the Ctrl-C too, and is saving its work.
        return child.returncode, request.read_text() if child.returncode and request.is_file() else None


def main(arguments: list[str]) -> int:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("This needs Python 3.11, 3.12 or 3.13.")
    if arguments[:1] == ["test"]:
        install("test")
        # The whole suite shares the cores. A chosen test stays in one process, where it can print and be debugged.
        shared = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"] if set(arguments[1:]) <= {"-q"} else []
        return subprocess.call([PYTHON, "-m", "pytest", *shared, *arguments[1:]], cwd=ROOT)
    install()
    while True:
        status, extra = run(arguments)
        if not extra:
            return status
        if not install(extra):
            sys.exit(f"The '{extra}' extra was installed, but a part is missing. Delete {ENVIRONMENT} and try again.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
