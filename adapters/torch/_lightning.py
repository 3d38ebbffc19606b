"""Facts that decide which rows are right, and that Lightning tells no loader."""

import inspect
import math
from typing import Any, NamedTuple

_TRAINER_MODULES = ("lightning.pytorch.trainer.trainer", "pytorch_lightning.trainer.trainer")


class Fit(NamedTuple):
    overfits: bool
    """Whether `overfit_batches` asks for the same batches in every epoch."""
    steps_counted: int
    """The training steps of this epoch that Lightning believes are done."""
    ends_before_max_steps: bool
    """Whether there is a `max_steps`, but `max_epochs` will end the run first."""


def running_fit() -> Fit | None:
    """Asks the `Trainer` that is reading the loader, which is one of this call's callers."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") not in _TRAINER_MODULES:
        frame = frame.f_back
    trainer = None if frame is None else frame.f_locals.get("self")
    if trainer is None or trainer.state.fn != "fit":
        return None
    progress = trainer.fit_loop.epoch_loop.batch_progress
    steps_counted = progress.current.ready if trainer.training else 0
    return Fit(
        trainer.overfit_batches > 0, steps_counted, trainer.training and _ends_before_max_steps(trainer)
    )


def _ends_before_max_steps(trainer: Any) -> bool:
    # Beside a stream of unknown length, the count of batches is infinite.
    if trainer.max_epochs in (None, -1) or math.isinf(trainer.num_training_batches):
        return False
    steps_an_epoch = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
    last_step = trainer.global_step + steps_an_epoch * (trainer.max_epochs - trainer.current_epoch)
    return bool(last_step < trainer.max_steps)
