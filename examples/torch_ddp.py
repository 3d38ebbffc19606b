"""Data-parallel training that can be killed at any step and resumed on any number of processes.

torchrun --nproc-per-node 2 examples/torch_ddp.py
"""

from pathlib import Path

import torch
import torch.distributed as dist
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.torch import loader

CHECKPOINT = Path("ddp_checkpoint.pt")

dist.init_process_group("gloo")
images, labels = load_digits(return_X_y=True)
data = (images / 16).astype("float32"), labels
# Every rank may call this: one writes the file, and the others read it.
splits = sk.freeze("digits.json", images, stratify=labels)
train = loader(splits["train"], data, batch_size=16, shuffle=True, shard=True)
val = loader(splits["val"], data, batch_size=64, shard=True)

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
parts = {"model": model, "optimizer": optimizer, "loader": train}
if CHECKPOINT.exists():
    for name, state in torch.load(CHECKPOINT).items():
        parts[name].load_state_dict(state)

for epoch in range(train.state_dict()["epoch"], 3):
    for inputs, targets in train:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
        if dist.get_rank() == 0:
            partial = CHECKPOINT.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(CHECKPOINT)

    # No row is repeated to even out the ranks, so the sum is exact.
    with torch.no_grad():
        correct = sum((model(inputs).argmax(1) == targets).sum() for inputs, targets in val)
    dist.all_reduce(correct)
    if dist.get_rank() == 0:
        print(f"epoch {epoch}: val accuracy {correct / len(splits['val']):.3f}")

dist.destroy_process_group()
