"""Lightning takes the loaders as they are. It shards them over its devices, and checkpoints their state.

python examples/with_lightning.py
"""

import lightning
import torch
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.torch import loader


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(64, 10)

    def training_step(self, batch):
        images, labels = batch
        return torch.nn.functional.cross_entropy(self.layer(images), labels)

    def validation_step(self, batch):
        images, labels = batch
        self.log("accuracy", (self.layer(images).argmax(1) == labels).float().mean(), sync_dist=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.5)


if __name__ == "__main__":
    images, labels = load_digits(return_X_y=True)
    data = (images / 16).astype("float32"), labels
    splits = sk.freeze("digits.json", images, stratify=labels)
    train = loader(splits["train"], data, batch_size=32, shuffle=True)
    val = loader(splits["val"], data, batch_size=256)

    trainer = lightning.Trainer(max_epochs=3, logger=False, enable_progress_bar=False)
    trainer.fit(Classifier(), train, val)
    trainer.print(f"val accuracy {trainer.callback_metrics['accuracy']:.3f}")
