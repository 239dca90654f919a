"""Where the data folders are: inside the package in a wheel, at the top of the repository in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parents[1]

META = _PACKAGE / "meta.json"
ASSETS = _ROOT / "assets"
CONFIGS = _ROOT / "configs"
CORPUS = _ROOT / "corpus"
