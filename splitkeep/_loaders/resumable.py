"""What every adapter's loader has in common."""

from collections.abc import Iterator, Mapping
from typing import Any

from splitkeep._base.arguments import whole
from splitkeep._core.order import valid_epoch
from splitkeep._loaders.cursor import Cursor, Read
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.state import read_state, write_state
from splitkeep._loaders.steps import Position


class Resumable:
    """Epochs and state, for a loader that has a schedule and a cursor."""

    _schedule: Schedule
    _cursor: Cursor

    def __len__(self) -> int:
        """This rank's batches in a whole epoch, even after a resume."""
        return len(self._schedule)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's epoch. Without it, each pass is the epoch after the last.

        Args:
            epoch: From 0. Naming the epoch of a state that was just loaded keeps its position.

        Raises:
            SplitkeepError: `epoch` is not an integer of 0 or more.

        >>> from splitkeep.adapters.numpy import loader
        >>> split = sk.split(range(10))["train"]
        >>> train = loader(split, np.arange(10), batch_size=10, shuffle=True)
        >>> train.set_epoch(3)
        >>> np.array_equal(next(iter(train)), split.order(3))
        True
        """
        self._cursor.move(self._cursor.start_of(valid_epoch(epoch)))

    def state_dict(self, *, steps: int | None = None) -> dict[str, Any]:
        """The position after the latest batch handed out, as plain JSON.

        Args:
            steps: For pure datasets, which cannot count their batches: the number taken since training
                started or resumed.

        Raises:
            SplitkeepError: The loader cannot know its position, as when a trainer reads ahead.

        >>> from splitkeep.adapters.numpy import loader
        >>> train = loader(sk.split(range(10))["train"], np.arange(10), batch_size=2)
        >>> first = next(iter(train))
        >>> train.state_dict()
        {'format': 1, 'epoch': 0, 'rows': 2, ...}
        """
        if steps is None:
            return write_state(self._schedule, self._cursor.position())
        return write_state(self._schedule, self._schedule.advance(self._cursor.origin, whole("steps", steps)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from a saved position.

        Args:
            state: What `state_dict()` returned, with any batch size, world size or framework.

        Raises:
            SplitkeepError: The state is damaged, or belongs to another split, seed or order.

        >>> from splitkeep.adapters.numpy import loader
        >>> train = loader(sk.split(range(8), ratios={"all": 1})["all"], np.arange(8), batch_size=2)
        >>> train.load_state_dict(train.state_dict(steps=3))
        >>> list(train)
        [array([6, 7])]
        """
        self._cursor.load(read_state(self._schedule, state))


class Epoch:
    """One whole epoch: the same batches every time it is iterated."""

    def __init__(self, schedule: Schedule, read: Read, epoch: int) -> None:
        self._schedule, self._read, self._start = schedule, read, Position(valid_epoch(epoch))

    def __len__(self) -> int:
        return len(self._schedule)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._read(self._schedule.plan(self._start)))
