"""Trains with prefetching workers and random augmentation, saving at every step. It dies at step argv[1]."""

import os
import signal
import sys
from pathlib import Path

import torch

import splitkeep as sk
from splitkeep.adapters.torch import loader, seeded

torch.manual_seed(0)
data = torch.randn(50, 4), torch.randn(50, 1)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
train = loader(
    sk.freeze("splits.json", [f"row {row}" for row in range(50)])["train"],
    data,
    batch_size=6,
    shuffle=True,
    transform=seeded(lambda inputs: inputs + torch.randn(4)),
    num_workers=2,
    prefetch_factor=2,
    multiprocessing_context="fork",
)
parts = {"model": model, "optimizer": optimizer, "loader": train}
if Path("checkpoint.pt").exists():
    for name, state in torch.load("checkpoint.pt").items():
        parts[name].load_state_dict(state)

steps = 0
for _ in range(train.state_dict()["epoch"], 3):
    for inputs, targets in train:
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
        steps += 1
        if steps == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        torch.save({name: part.state_dict() for name, part in parts.items()}, "checkpoint.pt")
