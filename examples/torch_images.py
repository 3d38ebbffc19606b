"""One dataset of image files, with random augmentation for train only.

python examples/torch_images.py
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.torch import loader, seeded


def write_images(folder):
    digits = load_digits()
    for number, (pixels, label) in enumerate(zip(digits.images, digits.target, strict=True)):
        path = folder / str(label) / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels * 15).astype(np.uint8)).save(path)


class ImageFiles(torch.utils.data.Dataset):
    def __init__(self, paths, labels):
        self.paths, self.labels = list(paths), list(labels)

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, row):
        with Image.open(self.paths[row]) as image:
            return torch.from_numpy(np.array(image)) / 255, int(self.labels[row])


def augment(image):
    """Any function that draws from the global generators will do, such as a torchvision transform."""
    return image * torch.empty(()).uniform_(0.8, 1.2) + 0.05 * torch.randn_like(image)


def main():
    folder = Path("digit_images")
    if not folder.exists():
        write_images(folder)
    splits = sk.freeze("digit_images.json", folder)
    files = sk.scan(folder)
    dataset = ImageFiles(files["path"], files["label"])

    train = loader(
        splits["train"], dataset, batch_size=32, shuffle=True, transform=seeded(augment), num_workers=2
    )
    val = loader(splits["val"], dataset, batch_size=256)

    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(64, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for epoch in range(3):
        for images, labels in train:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        correct = sum((model(images).argmax(1) == labels).sum() for images, labels in val)
        print(f"epoch {epoch}: val accuracy {correct / len(splits['val']):.3f}")


if __name__ == "__main__":
    main()
