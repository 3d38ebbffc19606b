import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
RANKS = {
    "numpy_loop.py": None,
    "torch_images.py": None,
    "torch_ddp.py": 2,
    "with_accelerate.py": 2,
    "with_lightning.py": None,
    "with_keras.py": None,
    "with_tf_data.py": None,
}


@pytest.mark.parametrize("name", RANKS)
def test_the_example_learns(processes, name):
    folder = processes.run(EXAMPLES / name, ranks=RANKS[name], env={"ACCELERATE_USE_CPU": "1"})
    accuracies = re.findall(r"val accuracy (\d\.\d+)", (folder / "0.log").read_text())
    assert float(accuracies[-1]) > 0.8


def test_each_founding_fault_shows_without_splitkeep_and_not_with_it(processes):
    output = (processes.run(EXAMPLES / "founding_faults.py") / "0.log").read_text()
    assert re.findall(r"(?m)^  plain: +(\w+)", output) == ["yes"] * 5
    assert re.findall(r"(?m)^  splitkeep: +(\w+)", output) == ["no"] * 5
