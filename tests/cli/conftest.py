import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from splitkeep._cli import build_app


@pytest.fixture(scope="session")
def run():
    """Runs a command line in this process, and checks its exit status."""
    app = build_app()

    def run(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def facts(run):
    return lambda line, status=0: json.loads(run(f"{line} --json", status).stdout)


@pytest.fixture(scope="session")
def visits():
    """Writes a table with two images a patient and two classes."""

    def write(numbers=range(100), name="visits.csv", prefix="", extra=()):
        rows = (f"{prefix}img{n},p{n // 2},{'ab'[n // 2 % 2]},{n}" for n in numbers)
        Path(name).write_text("\n".join(["image,patient,label,age", *rows, *extra]), "utf-8")

    return write


@pytest.fixture
def frozen(run, visits):
    """The bytes of `splits.json`, made from `visits.csv`."""
    visits()
    run("freeze visits.csv --id image --group patient --stratify label")
    return Path("splits.json").read_bytes()


@pytest.fixture(scope="session")
def tree():
    """Writes files, each with its own name as content."""

    def write(names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(name.encode())

    return write


@pytest.fixture
def photos(run, tree):
    tree(f"photos/{'cat' if n % 2 else 'dog'}/{n}.jpg" for n in range(20))
    run("freeze photos")
