"""YOLO and VOC trees. An image whose number ends in 0 has a `rare` box, and in 7 or 8 no box at all."""

from pathlib import Path

NAMES = ["common", "rare"]


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def numbers_of(n):
    return [] if n % 10 in (7, 8) else [0, 0, 1] if n % 10 == 0 else [0]


def yolo_text(n):
    return "".join(f"{number} 0.25 0.5 0.3 0.2\n" for number in numbers_of(n))


def voc_text(n, size="<size><width>200</width><height>100</height></size>"):
    box = "<bndbox><xmin>20</xmin><ymin>40</ymin><xmax>80.0</xmax><ymax>60</ymax></bndbox>"
    hand = f"<part><name>hand</name>{box}</part>"
    objects = "".join(
        f"<object>{hand}<name>{NAMES[number]}</name>{box}</object>\n" for number in numbers_of(n)
    )
    return f'<?xml version="1.0"?>\n<annotation>\n{size}\n{objects}</annotation>\n'


def write_tree(image="images/{}.jpg", label="labels/{}.txt", numbers=range(100), root="set"):
    """An image that ends in 8 has no label file, and one that ends in 7 a file with no box."""
    for n in numbers:
        put(Path(root, image.format(n)), f"pixels {n}")
        if n % 10 != 8:
            put(Path(root, label.format(n)), voc_text(n) if label.endswith(".xml") else yolo_text(n))
