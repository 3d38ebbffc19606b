"""The one mutable part of a loader: how far it has come, and where its next pass starts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from splitkeep._base.errors import SplitkeepError
from splitkeep._loaders.schedule import Plan, Schedule
from splitkeep._loaders.state import Saved
from splitkeep._loaders.steps import Position, Steps

Read = Callable[[Plan], Iterable[Any]]


@dataclass(eq=False, slots=True)
class Pass:
    """One iteration of a loader. It is a mere look until its second batch is asked for."""

    steps: Steps
    taken: int = 0
    is_look: bool = True

    @property
    def position(self) -> Position:
        return self.steps.after(self.taken)

    @property
    def is_finished(self) -> bool:
        return self.position.epoch > self.steps.start.epoch


class Cursor:
    def __init__(self) -> None:
        self.start = Position()
        """Where the next pass begins."""
        self.origin = Position()
        """Where `state_dict(steps=)` counts from."""
        self.loaded: Saved | None = None
        """A state that training has not yet gone on from."""
        self.uncounted: str | None = None
        """While batches go out where they cannot be counted: the message that says so."""
        self._latest: Pass | None = None
        self._open: list[Pass] = []
        self._looked = False
        """Whether the pass before was a mere look. A second one in a row uses up the epoch."""
        self._moves = 0
        """Lets a pass tell that the cursor was moved while it ran."""

    def move(self, start: Position) -> None:
        self.start = start
        self._latest = self.uncounted = None
        self._looked = False
        self._moves += 1

    def load(self, saved: Saved) -> None:
        self.move(saved.position)
        self.origin, self.loaded, self._open = saved.position, saved, []

    def start_of(self, epoch: int) -> Position:
        """Naming the epoch of a loaded state keeps its offset, since training loops name every epoch."""
        if self.loaded and self.loaded.position.epoch == epoch:
            return self.loaded.position
        return Position(epoch)

    def report(self, steps: Steps, taken: int) -> None:
        """Takes the count from a trainer that reads batches by number."""
        self._latest, self.uncounted = Pass(steps, taken), None

    def position(self) -> Position:
        if self.uncounted:
            raise SplitkeepError(self.uncounted)
        latest = self._latest
        if latest is None:
            return self.start
        outer = [each for each in self._open if not (each is latest or each.is_look or each.is_finished)]
        if not outer:
            return latest.position
        is_closed = latest not in self._open
        if is_closed and latest.is_look:
            return outer[-1].position
        if is_closed or latest.is_finished:
            raise SplitkeepError(
                "The loader was iterated again while an earlier pass is still open, so its position is "
                "ambiguous. Use loader.epoch(k) for the inner pass, or delete the abandoned iterator."
            )
        return latest.position

    def walk(self, schedule: Schedule, read: Read) -> Iterator[Any]:
        """The next pass. It starts at its first batch, not at `iter()`, and counts what it hands out."""
        plan, moves = schedule.plan(self.start), self._moves
        current, following = Pass(plan.steps), Position(self.start.epoch + 1)
        if self._looked:
            self.start, self.loaded = following, None
        self._looked, self.uncounted = True, None
        self._open.append(current)
        try:
            for batch in read(plan):
                current.taken += 1
                self._latest = current
                yield batch
                if current.is_look:
                    self._commit(current, following, moves)
            self._commit(current, following, moves)
            # One more, because a rank that sits out the last step has finished the epoch too.
            current.taken += 1
            if moves == self._moves:
                self._latest = current
        finally:
            self._open = [each for each in self._open if each is not current]

    def _commit(self, current: Pass, following: Position, moves: int) -> None:
        current.is_look = False
        # A `set_epoch` or `load_state_dict` since the pass began has the last word.
        if moves == self._moves:
            self.start = max(self.start, following)
            self.loaded, self._looked = None, False


class FixedCursor(Cursor):
    """Stays at the start of one epoch, whatever a trainer tells it."""

    def __init__(self, epoch: int) -> None:
        super().__init__()
        self.start = self.origin = Position(epoch)
        self.uncounted = "epoch(k) is pure, so it has no position. Iterate the loader itself, or pass steps=."

    def move(self, start: Position) -> None:
        pass

    def load(self, saved: Saved) -> None:
        raise SplitkeepError("epoch(k) is always the whole epoch. Load the state into the loader itself.")

    def walk(self, schedule: Schedule, read: Read) -> Iterator[Any]:
        return iter(read(schedule.plan(self.start)))
