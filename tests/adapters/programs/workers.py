"""Reads the same loaders with every kind of worker, after Polars has run in this process."""

import json
import os
import pickle
import random
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

import splitkeep as sk
from splitkeep.adapters.torch import loader, seeded, select


def noise(row):
    return [float(row), random.random(), np.random.random(), torch.rand(()).item()]


def describe(batch, seeds):
    noisy, table, tensor, mapped, *rest = batch
    parts = [noisy, table["row"], tensor, mapped, *rest, seeds]
    return {"values": [table["name"], *(part.tolist() for part in parts)], "process": os.getpid()}


class Unseeded:
    rows = 40

    def __len__(self):
        return self.rows

    def __getitem__(self, row):
        return torch.rand(())


class Sorted(Unseeded):
    def __init__(self, frame):
        self.frame = frame

    def __getitem__(self, row):
        return self.frame.sort("row")[[row]]["row"].item()


class Stream(IterableDataset):
    def __iter__(self):
        worker = get_worker_info()
        return ((f"é{row}", row) for row in range(worker.id, 40, worker.num_workers))


def held_by_the_worker(examples):
    return len(pickle.dumps(get_worker_info().dataset))


def main():
    frame = pl.DataFrame({"name": [f"é{row}" for row in range(40)], "row": range(40)}).sort("row")
    train = sk.freeze("splits.json", frame, id="name")["train"]
    np.save("rows.npy", np.arange(50))
    data = (np.arange(40), frame, torch.arange(40), np.load("rows.npy", mmap_mode="r")[10:])

    def make(data=data, **options):
        transforms = {"transform": seeded(noise), "batch_transform": describe}
        return loader(train, data, batch_size=5, shuffle=True, **transforms, **options)

    before = torch.get_rng_state()
    report = {"members": train.indices.tolist(), "order": train.order(0).tolist(), "main": os.getpid()}
    alone = make()
    report["alone"] = [list(alone) for _ in range(3)]
    for method in ("fork", "spawn"):
        for persistent in (False, True):
            made = make(num_workers=2, multiprocessing_context=method, persistent_workers=persistent)
            epochs = 2 if (method, persistent) == ("spawn", False) else 3
            report[f"{method} {persistent}"] = [list(made) for _ in range(epochs)]

    forked = {"num_workers": 2, "multiprocessing_context": "fork"}
    nested = make(persistent_workers=True, **forked)
    next(iter(nested))
    outer = iter(nested)
    begun = list(islice(outer, 2))
    report["state"] = nested.state_dict()
    inner = list(nested)
    report["nested"] = [begun + list(outer), inner]

    unseeded = loader(train, Unseeded(), batch_size=5, shuffle=True, **forked)
    report["unseeded"] = [torch.cat(list(unseeded.epoch(epoch))).tolist() for epoch in (0, 0, 1)]
    report["generator untouched"] = torch.equal(before, torch.get_rng_state())

    report["held"] = []
    for rows in (100_000, 1_000_000):
        (many := Unseeded()).rows = rows
        options = {"batch_size": 1, "shuffle": True, "collate_fn": held_by_the_worker}
        report["held"].append(next(iter(loader(sk.split(range(rows))["train"], many, **options, **forked))))

    with_polars = loader(train, Sorted(frame), batch_size=40, num_workers=1, multiprocessing_context="spawn")
    report["polars"] = torch.cat(list(with_polars)).tolist()
    selected = select(Stream(), 0, "train", by="splits.json")
    report["selected"] = sorted(row for _, row in DataLoader(selected, batch_size=None, timeout=60, **forked))
    Path("0.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
