"""A loader's position as plain JSON, and the checks on reading it back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.order import valid_epoch, valid_seed
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.steps import Position

FORMAT = 1
FIELDS = ("format", "epoch", "rows", "seed", "members", "order", "global_batch")


class Saved(NamedTuple):
    position: Position
    global_batch: int


def write_state(schedule: Schedule, position: Position) -> dict[str, Any]:
    of_schedule = schedule.seed, schedule.members_digest, schedule.order_name, schedule.global_batch
    state = dict(zip(FIELDS, (FORMAT, position.epoch, position.rows, *of_schedule), strict=True))
    if schedule.grades is not None:
        state["bucket_size"] = schedule.bucket_size(position)
    return state


def read_state(schedule: Schedule, state: object) -> Saved:
    fields = _fields(state)
    if fields["members"] != schedule.members_digest:
        raise SplitkeepError(
            f"This state belongs to another split: its members' digest is {brief(fields['members'])}, and "
            f"that of {schedule.name!r} is {schedule.members_digest!r}. If the data has grown, finish with "
            "sk.load(..., revision=), or start a fresh epoch with set_epoch()."
        )
    if valid_seed(fields["seed"]) != schedule.seed:
        raise SplitkeepError(
            f"This state was saved with seed={fields['seed']}, but the loader has seed={schedule.seed}. "
            "Make the loader with the saved seed."
        )
    rows = whole("The state's rows", fields["rows"], limit=len(schedule.rows))
    if rows and fields["order"] != schedule.order_name:
        raise SplitkeepError(
            f"This state stops partway through the order {brief(fields['order'])}, but the loader's order is "
            f"{schedule.order_name!r}. Use the same shuffle=, weights= and bucket_by=, and the same row "
            "order if the loader is unshuffled."
        )
    global_batch = whole("The state's global_batch", fields["global_batch"], low=1)
    position = Position(valid_epoch(fields["epoch"]), rows)
    if rows and schedule.grades is not None:
        size = whole("The state's bucket_size", fields.get("bucket_size"), low=1, limit=2**48)
        position = position._replace(bucket_size=size)
    return Saved(position, global_batch)


def _fields(state: object) -> Mapping[str, Any]:
    remedy = "Pass what a splitkeep loader's state_dict() returned."
    if not isinstance(state, Mapping) or "format" not in state:
        raise SplitkeepError(f"{brief(state)} is not a loader's state. {remedy}")
    if whole("The state's format", state["format"], low=1) > FORMAT:
        raise SplitkeepError(
            f"This state has format {state['format']}, and this release reads {FORMAT}. Upgrade splitkeep."
        )
    if missing := [name for name in FIELDS if name not in state]:
        raise SplitkeepError(f"This state lacks {few(missing)}. {remedy}")
    if not isinstance(state["members"], str) or not isinstance(state["order"], str):
        raise SplitkeepError(f"This state's members and order must be text. {remedy}")
    return state
