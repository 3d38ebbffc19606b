"""accelerate prepares the model; the loaders shard themselves and join its checkpoints.

accelerate launch examples/with_accelerate.py
"""

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.torch import loader

accelerator = Accelerator()
images, labels = load_digits(return_X_y=True)
data = (images / 16).astype("float32"), labels
splits = sk.freeze("digits.json", images, stratify=labels)

shard = accelerator.process_index, accelerator.num_processes
train = loader(splits["train"], data, batch_size=16, shuffle=True, shard=shard)
val = loader(splits["val"], data, batch_size=64, shard=shard)
accelerator.register_for_checkpointing(train)

model = torch.nn.Linear(64, 10)
model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.5))

for epoch in range(3):
    for batch in train:
        inputs, targets = send_to_device(batch, accelerator.device)
        optimizer.zero_grad()
        accelerator.backward(torch.nn.functional.cross_entropy(model(inputs), targets))
        optimizer.step()
    accelerator.save_state("accelerate_checkpoint")

    with torch.no_grad():
        batches = (send_to_device(batch, accelerator.device) for batch in val)
        correct = sum((model(inputs).argmax(1) == targets).sum() for inputs, targets in batches)
    accuracy = accelerator.reduce(correct, "sum") / len(splits["val"])
    accelerator.print(f"epoch {epoch}: val accuracy {accuracy:.3f}")

accelerator.wait_for_everyone()
accelerator.end_training()
