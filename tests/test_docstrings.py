"""Runs every docstring's examples, and holds the public docstrings to their signatures."""

import doctest
import importlib
import inspect
import pkgutil
import re

import numpy as np
import pytest

import splitkeep as sk

MODULES = [module.name for module in pkgutil.walk_packages(sk.__path__, "splitkeep.")]
PUBLIC_MODULES = [
    "splitkeep",
    *(name for name in MODULES if re.fullmatch(r"splitkeep.adapters.[a-z]+", name)),
]
FLAGS = doctest.ELLIPSIS | doctest.IGNORE_EXCEPTION_DETAIL | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("name", MODULES)
def test_examples(name, tmp_path, monkeypatch):
    runner = doctest.DocTestRunner(optionflags=FLAGS)
    for example in doctest.DocTestFinder().find(
        importlib.import_module(name), extraglobs={"sk": sk, "np": np}
    ):
        (tmp_path / example.name).mkdir()
        monkeypatch.chdir(tmp_path / example.name)
        runner.run(example)
    assert runner.failures == 0


def public_names(module):
    """What the module exports, and the methods of the classes among that."""
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(value) or inspect.isclass(value):
            yield name, value
        has_public_methods = inspect.isclass(value) and value is not sk.File  # users only construct that
        for base in value.__mro__ if has_public_methods else ():
            if base.__module__.startswith("splitkeep"):
                methods = filter(inspect.isfunction, vars(base).values())
                yield from ((method.__qualname__, method) for method in methods if method.__name__[0] != "_")


@pytest.mark.parametrize("module_name", PUBLIC_MODULES)
def test_each_public_name_has_an_example_and_explains_its_parameters(module_name):
    faults = []
    for name, value in public_names(importlib.import_module(module_name)):
        text = inspect.getdoc(value) or ""
        if "." not in name and ">>>" not in text:
            faults.append(f"{name} has no example")
        parameters = (
            inspect.signature(value).parameters.keys() - {"self"} if inspect.isfunction(value) else ()
        )
        faults += [f"{name}: {each}" for each in parameters if not re.search(rf"(?m)^ +\**{each}:", text)]
    assert faults == []
