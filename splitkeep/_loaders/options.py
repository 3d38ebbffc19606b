"""Checks on the options that loaders take."""

import os
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arguments import whole
from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few

ShardOption = tuple[int, int] | bool | None


class Shard(NamedTuple):
    rank: int = 0
    world_size: int = 1


def valid_shard(shard: object) -> Shard | None:
    if shard is None or shard is False:
        return None
    if shard is True:
        shard = process_group() or _launcher_rank()
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise SplitkeepError(f"shard must be (rank, world_size) or True, not {brief(shard)}.")
    world_size = whole("The world size in shard=", shard[1], low=1)
    return Shard(whole(f"The rank in a world of {world_size}", shard[0], limit=world_size), world_size)


def process_group() -> Shard | None:
    """This process's place in torch's default process group, if one is running."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return Shard(distributed.get_rank(), distributed.get_world_size())
    return None


def _launcher_rank() -> Shard:
    try:
        return Shard(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    except (KeyError, ValueError):
        raise SplitkeepError(
            "shard=True found no torch process group, and no RANK and WORLD_SIZE in the environment. "
            "Start the group before making the loader, or pass shard=(rank, world_size). "
            "In a single process and under Lightning, leave shard= out."
        ) from None


def valid_weights(weights: Any, rows: Positions, total: int) -> NDArray[np.float64]:
    """The weights of `rows`, out of one weight for each of the `total` rows of the data."""
    try:
        values = np.asarray(weights).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        raise SplitkeepError(f"weights must be numbers, one a row, not {brief(weights)}.") from None
    if values.shape != (total,):
        raise SplitkeepError(
            f"weights has shape {values.shape}, but the data has {total:,} rows. "
            "Give one weight for each row of the whole data, not of the split."
        )
    chosen = values[rows]
    bad = rows[~np.isfinite(chosen) | (chosen < 0)]
    if len(bad):
        raise SplitkeepError(
            f"weights must be finite and not negative, but rows {few(map(int, bad), len(bad))} "
            f"have {few(map(float, values[bad]), len(bad))}."
        )
    if not chosen.any():
        raise SplitkeepError("weights is 0 for every row of this split. Give at least one row a weight.")
    return chosen
