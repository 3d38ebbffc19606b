import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import splitkeep as sk
from splitkeep._cli import build_app


def run(line):
    return CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)


@pytest.mark.parametrize("columns", ["--columns clip,text", "--columns clip --columns text --separator '|'"])
def test_a_file_with_no_header_points_to_the_flag_that_reads_it(columns):
    Path("metadata.csv").write_text("".join(f"u{n}|text {n}\n" for n in range(1, 11)))
    for guess in ("", "--id u1"):
        refused = run(f"freeze metadata.csv {guess}")
        assert refused.exit_code == 2
        assert "--columns id" in refused.output
    assert run(f"freeze metadata.csv {columns} --id clip").exit_code == 0
    assert sum(map(len, sk.load("splits.json", [f"u{n}" for n in range(1, 11)]).values())) == 10


def test_the_unnamed_first_column_can_be_the_id():
    Path("data.csv").write_text(",label\n" + "".join(f"img{n},{'ab'[n % 2]}\n" for n in range(10)))
    assert run("freeze data.csv --id '' --stratify label").exit_code == 0
    assert run("check data.csv").exit_code == 0
