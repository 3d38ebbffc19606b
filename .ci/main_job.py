"""The main job, in an environment that has no extras."""

import importlib
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np

import splitkeep as sk
from splitkeep.adapters.numpy import loader

rows = np.arange(300)
with tempfile.TemporaryDirectory() as folder:
    for path in (Path(folder, "splits.json"), Path(folder, "splits.parquet")):
        first = sk.freeze(path, rows[:200], group=rows[:200] // 2, stratify=rows[:200] // 2 % 3)
        grown = sk.freeze(path, rows, group=rows // 2, stratify=rows // 2 % 3)
        assert (sk.load(path, rows).column()[:200] == first.column()).all()
        subprocess.run(
            [Path(sys.executable).with_name("splitkeep"), "show", "-m", path], check=True, capture_output=True
        )

train = loader(grown["train"], rows, batch_size=32, shuffle=True)
epochs = [np.concatenate(list(train)).tolist() for _ in range(2)]
assert epochs[0] != epochs[1]
assert sorted(epochs[0]) == sorted(epochs[1]) == grown["train"].ids
assert (files("splitkeep") / "py.typed").is_file()

for extra in ("torch", "tensorflow", "keras", "spark"):
    message = ""
    try:
        importlib.import_module(f"splitkeep.adapters.{extra}")
    except ImportError as error:
        message = str(error)
    assert f"pip install '.[{extra}]'" in message
