"""The examples in the components' docstrings run as they stand."""

import doctest
import pkgutil
from importlib import import_module

import pytest

from es_psych_concepts import pipes

MODULES = [import_module(each.name) for each in pkgutil.walk_packages(pipes.__path__, f"{pipes.__name__}.")]
EXAMPLES = [found for module in MODULES for found in doctest.DocTestFinder().find(module) if found.examples]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name.removeprefix(f"{pipes.__name__}."))
def test_the_example_gives_what_it_shows(example):
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed == 0
