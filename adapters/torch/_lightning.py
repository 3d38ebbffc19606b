"""Two facts that decide which rows are right, and that Lightning tells no loader."""

import inspect
from typing import NamedTuple

_TRAINER_MODULES = ("lightning.pytorch.trainer.trainer", "pytorch_lightning.trainer.trainer")


class Fit(NamedTuple):
    overfits: bool
    """Whether `overfit_batches` asks for the same batches in every epoch."""
    steps_counted: int
    """The training steps of this epoch that Lightning believes are done."""


def running_fit() -> Fit | None:
    """Asks the `Trainer` that is reading the loader, which is one of this call's callers."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") not in _TRAINER_MODULES:
        frame = frame.f_back
    trainer = None if frame is None else frame.f_locals.get("self")
    if trainer is None or trainer.state.fn != "fit":
        return None
    progress = trainer.fit_loop.epoch_loop.batch_progress
    return Fit(trainer.overfit_batches > 0, progress.current.ready if trainer.training else 0)
