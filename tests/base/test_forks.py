"""Calls in a forked `multiprocessing.Pool`. Each test has a new process, in which Polars has not yet run."""

import subprocess
import sys

import pytest

import splitkeep as sk

PROGRAM = """
import multiprocessing, sys
import numpy as np, polars as pl
import splitkeep as sk
from splitkeep.adapters.numpy import loader

ids = [f"row {{row}}" for row in range(100)]

def work():
    return len({call})

{before}
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        print(pool.apply_async(work).get(timeout=60))
    except sk.SplitkeepError as error:
        print(error)
"""
LOAD = "sk.load('splits.json', ids)['val']"
SPLIT = "splits = sk.freeze('splits.json', ids)"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others do not show Polars' threads")


def in_a_pool(call, before):
    sk.freeze("splits.json", [f"row {row}" for row in range(100)])
    program = PROGRAM.format(call=call, before=before)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("call", "before"),
    [
        ("loader(splits['val'], ids, batch_size=2)", SPLIT),
        (LOAD, SPLIT),
        (LOAD, "pl.DataFrame({'a': [2, 1]}).sort('a')"),
        ("sk.split(ids)", SPLIT),
        ("splits['val'].ids", SPLIT),
    ],
)
def test_a_call_that_could_hang_is_refused(call, before):
    assert "get_context('spawn')" in in_a_pool(call, before)


def test_a_fork_from_before_polars_ran_works():
    assert in_a_pool(f"loader({LOAD}, ids, batch_size=2)", before="") == "10\n"


def test_a_loader_from_before_the_fork_works():
    before = f"{SPLIT}; val = loader(splits['val'], ids, batch_size=2, shuffle=True)"
    assert in_a_pool("list(val)", before) == "10\n"
