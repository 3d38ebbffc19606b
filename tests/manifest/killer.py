"""Kills a writer at random moments of its write, and counts what it left behind.

Each writer is a fork, which spares it the imports. Polars hangs in a fork once it has run a query, so this
process runs none itself.
"""

import json
import os
import random
import signal
import sys
from collections import Counter
from pathlib import Path

import filelock  # noqa: F401

import splitkeep as sk

IDS = [f"row{n}" for n in range(300)]


def in_fork(work, *arguments):
    if not (child := os.fork()):
        try:
            work(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def write(path, fatal_call=None):
    """Counts the calls and returns from the opening of the draft on, and dies at the chosen one."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1
        if calls == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    def start(event, arguments):
        if event == "open" and str(arguments[0]).endswith(".tmp"):
            sys.setprofile(count)
        if event == "open" and str(arguments[0]) == os.getcwd():  # the folder's sync is the last step
            Path("calls").write_text(str(calls))

    sys.addaudithook(start)
    sk.freeze(path, IDS)


def main():
    outcomes, moments = Counter(), random.Random(0)
    for path in map(Path, ["s.json", "s.parquet"]):
        assert in_fork(sk.freeze, path, IDS[:200]) == 0
        old, draft = path.read_bytes(), Path(f".{path}.tmp")
        assert in_fork(write, path) == 0
        new, calls = path.read_bytes(), int(Path("calls").read_text())
        for _ in range(int(sys.argv[1]) // 2):
            path.write_bytes(old)
            assert in_fork(write, path, moments.randint(1, calls)) == -signal.SIGKILL
            left = {old: "old, beside a draft" if draft.exists() else "old", new: "new"}
            outcomes[left.get(path.read_bytes(), "torn")] += 1
            assert in_fork(sk.freeze, path, IDS) == 0
            assert path.read_bytes() == new
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main()
