"""Lightning in one process."""

import runpy
from pathlib import Path

import pytest
import torch
from lightning.fabric import Fabric
from lightning.pytorch.callbacks import BasePredictionWriter

import splitkeep as sk
from splitkeep.adapters.torch import loader

program = runpy.run_path(str(Path(__file__).parents[1] / "programs" / "lightning_fit.py"))
fit = program["fit"]

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")

SPLITS = sk.split(range(14))
STEPS = -(-len(SPLITS["train"]) // 4)
SAVES = {
    "step": {"every_n_train_steps": 1},
    "epoch end": {"save_on_train_epoch_end": True},
    "validation": {"save_on_train_epoch_end": False},
}


def make(name="train", batch_size=4):
    options = {"shuffle": name == "train", "transform": lambda row, seed: (row, seed)}
    return loader(SPLITS[name], torch.arange(14), batch_size=batch_size, **options)


def flat(epochs):
    return [pair for batches in epochs for batch in batches for pair in batch]


def expected(name, epochs):
    batches = [batch for epoch in range(epochs) for batch in make(name).epoch(epoch)]
    return [pair for rows, seeds in batches for pair in zip(rows.tolist(), seeds.tolist(), strict=True)]


def test_each_epoch_has_its_own_order_after_the_sanity_check():
    seen = fit(make(), make("val"), max_epochs=3)
    assert flat(seen["train"]) == expected("train", 3)
    assert flat(seen["val"]) == expected("val", 3)


@pytest.mark.parametrize("batch_size", [2, 4, 8])
@pytest.mark.parametrize("limit", [{}, {"max_steps": 1000}], ids=["epochs", "steps"])
@pytest.mark.parametrize(
    ("when", "validates"), [(when, True) for when in SAVES] + [("step", False), ("epoch end", False)]
)
def test_a_resume_from_any_checkpoint_is_exact_or_refused(tmp_path, when, validates, limit, batch_size):
    def run(batch_size, **options):
        val = make("val") if validates else None
        return fit(make(batch_size=batch_size), val, **limit, **options)["train"]

    batches = [batch for epoch in run(4, save_in=tmp_path, when=SAVES[when]) for batch in epoch]
    steps = sorted(int(path.stem) for path in tmp_path.glob("*.ckpt"))
    assert steps == (list(range(1, 2 * STEPS + 1)) if when == "step" else [STEPS, 2 * STEPS])
    for step in steps[: STEPS + 1]:
        options = {"resume": tmp_path / f"{step}.ckpt", "max_epochs": 4}
        if step % STEPS and batch_size != 4:
            with pytest.raises(sk.SplitkeepError, match="Lightning counts steps"):
                run(batch_size, **options)
        elif when == "epoch end" and limit and validates and batch_size >= 4:
            with pytest.raises(sk.SplitkeepError, match="passed over epoch .* an epoch short"):
                run(batch_size, **options)
        elif not step % STEPS and {"step": batch_size < 4, "epoch end": limit}.get(when):
            with pytest.raises(sk.SplitkeepError, match="would cut the resumed epoch short"):
                run(batch_size, **options | {"max_epochs": step // STEPS + 1})
        else:
            assert flat([batches[:step], *run(batch_size, **options)]) == expected("train", 4), step


@pytest.mark.parametrize("max_epochs", [-1, 4])
def test_a_run_that_ends_by_steps_loses_none_when_lightning_passes_over_an_epoch(tmp_path, max_epochs):
    limits = {"max_epochs": max_epochs, "max_steps": 3 * STEPS}
    fit(make(), make("val"), save_in=tmp_path, when=SAVES["epoch end"], **limits)
    seen = fit(make(), make("val"), resume=tmp_path / f"{STEPS}.ckpt", **limits)
    assert flat(seen["train"]) == expected("train", 4)[len(expected("train", 2)) :]


def test_a_resumed_epoch_may_be_cut_short_on_purpose(tmp_path):
    fit(make(), None, save_in=tmp_path, when=SAVES["epoch end"], max_epochs=1)
    seen = fit(make(), None, resume=tmp_path / f"{STEPS}.ckpt", max_epochs=3, limit_train_batches=2)
    assert [[row for row, _ in flat([epoch])] for epoch in seen["train"]] == [
        SPLITS["train"].order(epoch)[:8].tolist() for epoch in (1, 2)
    ]


@pytest.mark.parametrize("batches", [1, 2])
def test_overfit_batches_are_the_same_in_every_epoch(tmp_path, batches):
    seen = fit(make(), make("val"), save_in=tmp_path, max_epochs=3, overfit_batches=batches)
    resumed = fit(make(), None, resume=tmp_path / f"{batches}.ckpt", max_epochs=3, overfit_batches=batches)
    epochs = [flat([epoch]) for epoch in seen["train"] + resumed["train"]]
    assert epochs == [expected("train", 1)[: 4 * batches]] * 5


def test_predict_tells_its_writer_the_positions_in_the_split():
    class Writer(BasePredictionWriter):
        def write_on_epoch_end(self, trainer, module, predictions, batch_indices):
            self.positions = [position for batch in batch_indices[0] for position in batch]

    writer = Writer("epoch")
    predictions = program["make_trainer"]([writer]).predict(program["Recorder"](), make())
    rows = torch.cat([rows for rows, _ in predictions]).tolist()
    assert rows == SPLITS["train"].order(0).tolist() == SPLITS["train"].indices[writer.positions].tolist()


@pytest.mark.parametrize("steps", [STEPS, STEPS + 1])
def test_fabric_may_not_restart_a_loaded_state_from_epoch_0(steps):
    train = make()
    train.load_state_dict(train.state_dict(steps=steps))
    with pytest.raises(sk.SplitkeepError, match="gone back to epoch 0"):
        list(Fabric(accelerator="cpu").setup_dataloaders(train))
