"""Which part of an example `seeded` transforms where `on=` does not say. A mask must move with its image."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.nesting import all_leaves, parts_of
from splitkeep._loaders.collating import is_tv_tensor

_PLAIN_LABELS = (int, float, str, np.generic)


def is_from_torchvision(function: Callable[[Any], Any]) -> bool:
    steps = function.modules() if isinstance(function, torch.nn.Module) else [function]
    return any(str(getattr(step, "__module__", "")).startswith("torchvision.") for step in steps)


def is_labelled_pair(example: Any) -> bool:
    """The usual example, whose second part is too plain to be a mask. This is far quicker to see."""
    if type(example) is not tuple or len(example) != 2:
        return False
    label = example[1]
    return label.ndim < 2 if type(label) is torch.Tensor else isinstance(label, _PLAIN_LABELS)


def default_target(function: Callable[[Any], Any], example: Any, *, may_move_pixels: bool) -> Hashable:
    """The first part, or None for the whole example."""
    parts = parts_of(example)
    first = parts.pop(0, None)
    others = all_leaves(list(parts.values()))
    is_annotated = any(map(is_tv_tensor, others))
    if is_annotated and is_a(function, "torchvision.transforms.v2", "Transform"):
        return None
    if is_annotated or (may_move_pixels and any(_sizes(first) & _sizes(other) for other in others)):
        raise SplitkeepError(
            "The example has a mask, boxes or a second image, which may no longer fit if only its first part "
            "is transformed. To move them together, give each its tv_tensors type and pass a v2 transform. "
            "Or pass on=0 for the first part alone, or on=None to give the function the whole example."
        )
    return 0


def _sizes(image: Any) -> set[tuple[int, ...]]:
    """Its height and width, with channels first or last."""
    if is_a(image, "PIL.Image", "Image"):
        return {(image.height, image.width)}
    shape = tuple(getattr(image, "shape", ()))
    return {shape[:2], shape[-2:]} if len(shape) > 1 else set()
