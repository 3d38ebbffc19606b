"""One of two ranks: plain DDP, accelerate, Lightning and Keras, over one process group."""

import json
import os
import runpy
import warnings
from itertools import islice
from pathlib import Path

import torch
import torch.distributed as dist
from accelerate import Accelerator
from lightning.fabric import Fabric

import splitkeep as sk
from splitkeep.adapters.numpy import loader as numpy_loader
from splitkeep.adapters.torch import loader

lightning_fit = runpy.run_path(str(Path(__file__).with_name("lightning_fit.py")))
Recorder, fit, make_trainer = (lightning_fit[name] for name in ("Recorder", "fit", "make_trainer"))

SHUFFLED = {"batch_size": 2, "shuffle": True, "shard": True}
ROWS = torch.arange(46)
SPLITS = sk.freeze("splits.json", [f"row {row}" for row in ROWS.tolist()])  # 37 and 9: both leave 1 over


def make(name, **options):
    options = {"batch_size": 2, "shuffle": name == "train"} | options
    return loader(SPLITS[name], ROWS, transform=lambda row, seed: (row, seed), **options)


def pairs(batches):
    return [list(zip(rows.tolist(), seeds.tolist(), strict=True)) for rows, seeds in batches]


def refusal(work):
    try:
        work()
    except sk.SplitkeepError as error:
        return str(error)
    return "not refused"


def plain_ddp():
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1).double())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def errors(rows):
        return (model(rows[:, None].double() / 46) - 1) ** 2

    train, epochs = make("train", shard=True), []
    for _ in range(2):
        epochs.append([])
        for batch in train:
            optimizer.zero_grad()
            errors(batch[0]).mean().backward()
            optimizer.step()
            epochs[-1] += pairs([batch])
    total, val = torch.zeros(2, dtype=torch.float64), []
    with torch.no_grad():
        for batch in make("val", shard=True):
            step = torch.tensor([errors(batch[0]).sum(), len(batch[0])])
            dist.all_reduce(step)
            total += step
            val += pairs([batch])
        alone = errors(SPLITS["val"].take(ROWS)).mean().item()
    return {"train": epochs, "val": [val], "metric": (total[0] / total[1]).item(), "metric alone": alone}


def with_rank_as_seed(read):
    """Rank 0 comes first, and does not wait for the other. So it is rank 1 that sees the difference."""
    rank = dist.get_rank()
    if rank == 1:
        dist.barrier()
    outcome = refusal(lambda: read(rank))
    if rank == 0:
        dist.barrier()
    return outcome


def seeds():
    fabric = Fabric(accelerator="cpu", devices=2, strategy="ddp")
    fabric.launch()

    def injected(seed):
        return list(fabric.setup_dataloaders(make("train", seed=seed)))

    def prepared(seed):
        with warnings.catch_warnings(action="ignore"):
            return list(Accelerator(cpu=True, rng_types=[]).prepare(make("train", seed=seed)))

    reads = {
        "sharded": lambda seed: list(make("train", shard=True, seed=seed)),
        "numpy": lambda seed: list(numpy_loader(SPLITS["val"], ROWS, **SHUFFLED, seed=seed).epoch(3)),
        "unshuffled": lambda seed: list(make("val", shard=True, seed=seed)),
        "unsharded": lambda seed: list(make("train", seed=seed)),
        "a run each": lambda seed: list(make("train", shard=(0, 1), seed=seed)),
        "another seed for all": lambda _: list(make("train", shard=True, seed=5)),
        "injected": injected,
        "prepared": prepared,
    }
    return {name: with_rank_as_seed(read) for name, read in reads.items()}


def accelerate():
    accelerator = Accelerator(cpu=True)
    shard = accelerator.process_index, accelerator.num_processes
    train = make("train", shard=shard)
    accelerator.register_for_checkpointing(train)
    begun = pairs(islice(train, 3))
    accelerator.save_state("accelerate")
    accelerator.wait_for_everyone()
    list(train)
    accelerator.load_state("accelerate")
    report = {"train": [begun + pairs(train), pairs(train)]}

    original, resumed = make("train"), make("train")
    prepared, val = accelerator.prepare(original, make("val"))
    with warnings.catch_warnings(record=True) as caught:
        report["prepared"] = [pairs(prepared), pairs(prepared)]
        report["gathered"] = torch.cat([accelerator.gather_for_metrics(rows) for rows, _ in val]).tolist()
    resumed.load_state_dict(train.state_dict())
    return report | {
        "warnings": [str(warning.message) for warning in caught],
        "sharded twice": refusal(lambda: list(accelerator.prepare(train))),
        "stale state": refusal(original.state_dict),
        "ignored state": refusal(lambda: list(accelerator.prepare(resumed))),
    }


def lightning():
    ddp = {"devices": 2, "strategy": "ddp", "limit_val_batches": 1.0}
    by_hand = ddp | {"use_distributed_sampler": False}

    class WithHooks(Recorder):
        def train_dataloader(self):
            return make("train", num_workers=1, persistent_workers=True, multiprocessing_context="fork")

        def val_dataloader(self):
            return make("val")

    def both(**options):
        return make("train", **options), make("val", **options)

    fabric = Fabric(accelerator="cpu", devices=2, strategy="ddp")
    fabric.launch()
    wrapped = fabric.setup_dataloaders(make("train"))
    return {
        "fabric": {"train": [pairs(wrapped), pairs(wrapped)]},
        "injected": fit(*both(), save_in="checkpoints", **ddp),
        "resumed": fit(*both(), resume="checkpoints/4.ckpt", **ddp),
        "hooks": fit(None, None, module=WithHooks(), **ddp),
        "also sharded": fit(*both(shard=True), **ddp),
        "by hand": fit(*both(shard=True), **by_hand),
        "overfitted": fit(*both(), overfit_batches=1, **ddp),
        "predicted": pairs(make_trainer(**ddp).predict(Recorder(), make("val"))),
        "unsharded": refusal(lambda: fit(*both(), **by_hand)),
        "conflicting": refusal(lambda: fit(*both(shard=(0, 3)), **ddp)),
        "larger batch": refusal(lambda: fit(*both(batch_size=4), resume="checkpoints/4.ckpt", **ddp)),
    }


def keras():
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    from splitkeep.adapters.keras import loader

    def fit(**options):
        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        inputs = ROWS[:, None] / 46
        model.fit(loader(SPLITS["train"], (inputs, inputs), batch_size=2, **options), verbose=0)

    with keras.distribution.DataParallel().scope():
        return {"dealt": refusal(fit), "sharded twice": refusal(lambda: fit(shard=True))}


dist.init_process_group("gloo")
report = {
    "alone": {name: [pairs(make(name).epoch(epoch)) for epoch in (0, 1)] for name in SPLITS},
    "ddp": plain_ddp(),
    "accelerate": accelerate(),
    "lightning": lightning(),
    "seeds": seeds(),
    "keras": keras(),
}
Path(f"{dist.get_rank()}.json").write_text(json.dumps(report))
dist.barrier()
