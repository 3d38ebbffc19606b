"""The real torchvision, for tests: `from vision import torchvision`.

Its compiled operators do not load beside the CPU build of torch, and `import torchvision` then fails. So
would `import lightning`, which imports any torchvision that it finds. The Makefile therefore installs it in a
folder of its own, and here it is imported without the module that describes those operators.
"""

import sys
from pathlib import Path
from types import ModuleType

import torch

FOLDER = str(Path(torch.__file__).parents[1] / "kept-apart")

sys.modules["torchvision._meta_registrations"] = ModuleType("torchvision._meta_registrations")
sys.path.append(FOLDER)
try:
    import torchvision
    import torchvision.transforms.v2
finally:
    sys.path.remove(FOLDER)

__all__ = ["torchvision"]
