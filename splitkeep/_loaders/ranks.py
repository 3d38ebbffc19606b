"""A loader's place among the processes of one run, and the check that they cut the same order."""

import os
import sys
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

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


_made: Counter[Hashable] = Counter()


def new_label(name: str, rows: int, *, is_sharded: bool) -> str:
    """A label for a shuffled loader. Ranks run one program, so its counterparts get the same one."""
    kind = f"{name}/{rows}/{is_sharded}"
    _made[kind] += 1
    return f"{kind}/{_made[kind]}"


def refuse_other_seed(label: str, seed: int) -> None:
    """The first rank to come leaves its seed in the group's store. Unlike a collective, that never waits."""
    if sys.modules["torch.utils.data"].get_worker_info() is not None:
        return  # a worker must not use the connection that it inherited
    # The store outlives a run that torchrun restarts.
    key = f"splitkeep/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{label}"
    store = sys.modules["torch.distributed"].distributed_c10d._get_default_store()
    try:
        first = int(store.compare_set(key, "", str(seed)))
    except RuntimeError:  # the rank that held the store has finished
        return
    if first != seed:
        raise SplitkeepError(
            f"This rank's loader has seed={seed}, and another rank's has seed={first}. Each takes its part "
            "of one order, so rows would be lost and repeated. Pass the same seed on every rank: their rows "
            "and their transforms' seeds differ anyway."
        )
