"""Draws the README's pictures from made-up data. It needs `chromium` on the PATH."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import splitkeep as sk

HERE = Path(__file__).parent
SCALE = 1.5
MARGIN = 24
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
)


def split_page(folder: Path) -> Path:
    chance = np.random.default_rng(0)
    patients = chance.integers(900, size=4000)
    findings = chance.choice(["normal", "pneumonia", "effusion", "nodule"], 900, p=[0.6, 0.25, 0.1, 0.05])
    scans = {
        "scan": [f"scan-{number}" for number in range(len(patients))],
        "patient": [f"p{patient}" for patient in patients],
        "finding": findings[patients],
    }
    manifest, page = folder / "splits.json", folder / "split.html"
    ratios = {"train": 0.8, "val": 0.1, "test": 0.1}
    sk.freeze(manifest, scans, id="scan", group="patient", stratify="finding", ratios=ratios)
    subprocess.run([sys.executable, "-m", "splitkeep", "show", "-m", manifest, "--html", page], check=True)
    return page


def leaks_page(folder: Path) -> Path:
    for number in range(100):
        (part := folder / "pictures" / ("train" if number < 80 else "val")).mkdir(parents=True, exist_ok=True)
        shapes(number).save(part / f"{number}.png")
    copies = {
        "small": shapes(83).resize((240, 180)),
        "flipped": ImageOps.mirror(shapes(88)),
        "grey": shapes(91).convert("L"),
        "cropped": ImageOps.crop(shapes(97), (24, 18)),
    }
    for name, copy in copies.items():
        copy.save(folder / "pictures" / "train" / f"{name}.jpg")
    sk.audit(folder / "pictures").write_html(page := folder / "leaks.html")
    return page


def shapes(seed: int) -> Image.Image:
    chance = np.random.default_rng(seed)
    hue = chance.integers(360)
    pen = ImageDraw.Draw(image := Image.new("RGB", (480, 360), f"hsl({hue}, 40%, 85%)"))
    for radius in range(90, 15, -2):
        x, y, corners, turn = chance.integers([0, 0, 3, 0], [480, 360, 9, 360]).tolist()
        colour = f"hsl({(hue + chance.integers(90)) % 360}, 55%, {chance.integers(20, 90)}%)"
        pen.regular_polygon((x, y, radius), corners, turn, fill=colour)
    return image


def photograph(page: Path) -> None:
    shot = page.with_suffix(".png")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = ["chromium", "--headless", "--disable-gpu", "--no-first-run", *OFFLINE, *as_root]
    view = ["--window-size=900,1100", f"--force-device-scale-factor={SCALE}", f"--screenshot={shot}"]
    profile = f"--user-data-dir={page.with_suffix('.profile')}"
    subprocess.run([*browser, *view, profile, page.as_uri()], check=True, capture_output=True)
    with Image.open(shot) as whole:
        drawn = whole.convert("RGB").crop(ImageOps.invert(whole.convert("RGB")).getbbox())
    framed = ImageOps.expand(drawn, MARGIN, "white")
    framed.quantize(method=Image.Quantize.MAXCOVERAGE).save(HERE / shot.name, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        photograph(split_page(Path(scratch)))
        photograph(leaks_page(Path(scratch)))
