import os
from pathlib import Path

import polars as pl

import splitkeep as sk


def test_it_prints_the_sizes_and_writes_nothing(facts, visits):
    visits()
    before = os.listdir()
    summary = sk.split("visits.csv", group="patient").summary()
    assert facts("split visits.csv --group patient")["sizes"] == summary.to_dict()["sizes"]
    assert os.listdir() == before


def test_the_last_rows_of_each_patient_go_to_a_file(run, visits):
    visits()
    assert (
        "Exported to out"
        in run("split visits.csv --id image --time age --last val=1 --per patient --rows out").stdout
    )
    assert pl.read_csv("out/val.csv").equals(pl.read_csv("visits.csv").gather_every(2, offset=1))
    assert not Path("splits.json").exists()


def test_a_fold_needs_something_to_write(run, visits):
    visits()
    assert "Say what to write" in run("split visits.csv --id image --folds 3 --fold 1", 2).stderr
