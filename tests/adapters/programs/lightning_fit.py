"""A Lightning run that records the (row, seed) pairs of each batch."""

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.seen = {"train": {}, "val": {}}

    def record(self, name, batch):
        pairs = list(zip(*(part.tolist() for part in batch), strict=True))
        self.seen[name].setdefault(self.current_epoch, []).append(pairs)

    def training_step(self, batch):
        self.record("train", batch)
        return self.layer(batch[0][:, None].float()).mean()

    def validation_step(self, batch):
        if not self.trainer.sanity_checking:
            self.record("val", batch)

    def predict_step(self, batch):
        return batch

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.001)


class Launched(LightningEnvironment):
    """Keeps the launcher's variables, so that one process can run several trainers."""

    def teardown(self):
        pass


def make_trainer(callbacks=(), **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    saves = any(isinstance(callback, ModelCheckpoint) for callback in callbacks)
    options = {"accelerator": "cpu", "max_epochs": 2, "enable_checkpointing": saves} | quiet | options
    return lightning.Trainer(callbacks=list(callbacks), plugins=[Launched()], **options)


def fit(train, val, *, module=None, save_in=None, when=None, resume=None, **options):
    """Each epoch's batches. `save_in` gets `<step>.ckpt` at every step, or as `when` says."""
    module, callbacks = module or Recorder(), []
    if save_in:
        when = when or {"every_n_train_steps": 1}
        callbacks = [ModelCheckpoint(save_in, "{step}", save_top_k=-1, auto_insert_metric_name=False, **when)]
    make_trainer(callbacks, **options).fit(module, train, val, ckpt_path=resume)
    return {name: list(epochs.values()) for name, epochs in module.seen.items()}
