"""Near-duplicates: what is found, what is linked falsely, and how fast. These jobs need `--data`.

Of each public data set they take every second item. The thresholds were chosen on the others.
"""

import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
from harness import Contender, Race, job
from PIL import Image

import splitkeep as sk
from splitkeep._core.near import Pairs, near_pairs
from splitkeep._core.near.outlines import outlines
from splitkeep._input.fingerprints import fingerprint
from splitkeep._input.fingerprints.decoding import thumbnail

PROMPT = (
    "Below is an instruction that describes a task. Write a response that appropriately completes the "
    "request. Think step by step, and give your final answer at the end.\n\n### Instruction:\n"
)


def _data(name):
    return Path(os.environ["SPLITKEEP_BENCH_DATA"], "near", name)


def _images(name):
    return sorted(path for path in _data(name).rglob("*") if path.is_file())[1::2]


def _messages():
    lines = _data("sms.tsv").read_text(encoding="utf-8").splitlines()
    return list(dict.fromkeys(line.split("\t", 1)[1] for line in lines))[1::2]


def _questions():
    return pl.read_ndjson(_data("gsm8k_train.jsonl"))["question"].to_list()[1::2]


def _empty_cache(folder):
    shutil.rmtree(folder, ignore_errors=True)
    os.environ["SPLITKEEP_CACHE"] = str(folder)


# Each contender gives a unit for each row.


def units_of(pairs, rows):
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    return Pairs(first, second, np.ones(len(first))).units(rows)


def by_splitkeep(column, similarity=0.6):
    """Before large units are cut down, which would flatter the false units."""
    return near_pairs(fingerprint(column, base=None), similarity).units(len(column))


def by_imagehash(paths):
    import imagehash

    hashes = np.packbits([imagehash.phash(Image.open(path)).hash for path in paths]).view(np.uint64)
    close = (np.flatnonzero(np.bitwise_count(hashes[:row] ^ own) <= 4) for row, own in enumerate(hashes))
    return units_of([(row, other) for row, others in enumerate(close) for other in others], len(paths))


def imagededup_finder():
    """Install it with `pip install --no-deps imagededup==0.3.3.post2 PyWavelets`, to keep the CPU torch."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    import vision  # noqa: F401, since imagededup imports torchvision
    from imagededup.methods import PHash

    def find(folder):
        found = PHash(verbose=False).find_duplicates(image_dir=folder)
        rows = {name: row for row, name in enumerate(sorted(found))}
        return units_of([(rows[name], rows[other]) for name in found for other in found[name]], len(rows))

    return find


def by_datasketch(texts):
    from datasketch import MinHash, MinHashLSH

    index, pairs = MinHashLSH(threshold=0.9, num_perm=128), []
    for row, sketch in enumerate(MinHash.generator((text.encode().split() for text in texts), num_perm=128)):
        pairs += [(row, other) for other in index.query(sketch)]
        index.insert(row, sketch, check_duplication=False)
    return units_of(pairs, len(texts))


def by_rensa(texts):
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets((text.split() for text in texts), 128, 0)
    index = RMinHashLSH(threshold=0.8, num_perm=128, num_bands=16)
    index.insert_many(sketches)
    met = ((row, other) for row, others in enumerate(index.query_all(sketches)) for other in others)
    pairs = [
        (row, other) for row, other in met if row < other and sketches[row].jaccard(sketches[other]) >= 0.8
    ]
    return units_of(pairs, len(texts))


# Checks. Ours fail below the floor, and a peer's only report.


def finding(planted, floors):
    """`planted` gives the rows of the originals and of their copies, for each kind of copy."""

    def check(units, is_ours):
        found = {kind: np.mean(units[rows] == units[copies]) for kind, (rows, copies) in planted.items()}
        enough = not is_ours or all(found[kind] >= floor for kind, floor in floors.items())
        shares = ", ".join(f"{kind} {share:.1%}" for kind, share in found.items())
        return enough and f"found: {shares}; largest unit {np.bincount(units).max():,}"

    return check


def linking_at_most(rows):
    def check(units, is_ours):
        largest = np.bincount(units).max()
        return (largest <= rows or not is_ours) and f"largest unit {largest:,}"

    return check


def quality_race(ours, peers, check, reset=lambda: None):
    others = {name: Contender(run, lambda units: check(units, False)) for name, run in peers.items()}
    return Race(Contender(ours, lambda units: check(units, True), reset), others)


# Images


def _cropped(image, chance):
    left, top = (int(chance.random() * side / 10) for side in image.size)
    return image.crop((left, top, left + image.width * 9 // 10, top + image.height * 9 // 10))


EDITS = {
    "re-encoded": lambda image, chance: image,
    "resized": lambda image, chance: image.resize((image.width // 2, image.height // 2)),
    "grey": lambda image, chance: image.convert("L"),
    "flipped": lambda image, chance: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned by 90": lambda image, chance: image.transpose(Image.Transpose.ROTATE_90),
    "cropped by 10%": _cropped,
    "turned by 3": lambda image, chance: image.rotate(chance.choice([-3, 3]), Image.Resampling.BILINEAR),
}


def image_race(folder, photos, floors, others=(), check=None):
    """Photos, then a copy of each for every edit in `floors`, then other images, in one folder."""
    (images := folder / "images").mkdir()
    paths, planted, chance = [], {}, random.Random(0)

    def next_path(suffix):
        paths.append(images / f"{len(paths):06}{suffix}")
        return paths[-1]

    for photo in photos:
        shutil.copy(photo, next_path(".jpg"))
    for edit in floors:
        planted[edit] = (np.arange(len(photos)), len(paths) + np.arange(len(photos)))
        for photo in photos:
            copy = EDITS[edit](Image.open(photo).convert("RGB"), chance)
            copy.save(next_path(".jpg"), quality=40 if edit == "re-encoded" else 85)
    for other in others:
        shutil.copy(other, next_path(other.suffix))
    imagededup = imagededup_finder()
    peers = {"imagehash, distance 4": lambda: by_imagehash(paths), "imagededup": lambda: imagededup(images)}
    check = check or finding(planted, floors)
    return quality_race(lambda: by_splitkeep(paths), peers, check, lambda: _empty_cache(folder / "cache"))


@job("find five kinds of copy of 500 photos", None, 3000, None)
def near_edits(rows, folder):
    return image_race(folder, _images("photos"), dict.fromkeys(list(EDITS)[:5], 0.99))


@job("find cropped and tilted photos among X-rays and digits", None, 10_000, None)
def near_crops(rows, folder):
    others = (_images("xrays")[:4000] + _images("digits"))[: rows - 1500]
    return image_race(folder, _images("photos"), {"cropped by 10%": 0.9, "turned by 3": 0}, others)


@job("link no different photos, of both halves", None, 1000, None)
def near_false_photos(rows, folder):
    return image_race(folder, sorted(_data("photos").iterdir()), {}, check=linking_at_most(1))


@job("link no different X-rays", None, 4000, None)
def near_false_xrays(rows, folder):
    return image_race(folder, _images("xrays")[:rows], {}, check=linking_at_most(5))


@job("fingerprint photos on one core", None, 500, None, must=1.5, aim=2)
def near_fingerprint(rows, folder):
    import imagehash

    photos = [str(photo) for photo in _images("photos")[:rows]]

    def ours():
        batches = (photos[start : start + 16] for start in range(0, rows, 16))
        return [row.tobytes() for batch in batches for row in outlines(np.stack(list(map(thumbnail, batch))))]

    def differ(prints):
        return len(set(prints)) == rows

    peer = Contender(lambda: [imagehash.phash(Image.open(photo)) for photo in photos], differ)
    return Race(Contender(ours, differ), {"imagehash's pHash": peer})


def write_photos(folder, numbers):
    """Different pictures of ImageNet's usual size, each tiled from nine photos. One in 100 is a copy."""
    folder.mkdir(exist_ok=True)
    tiles = [Image.open(photo).convert("RGB").resize((166, 125)) for photo in _images("photos")]
    for number in numbers:
        if number % 100 == 99:
            picture = Image.open(folder / f"{number - 1:06}.jpg").resize((332, 250))
        else:
            picture = Image.new("RGB", (498, 375))
            for place, tile in enumerate(random.Random(number).sample(tiles, 9)):
                picture.paste(tile, (place % 3 * 166, place // 3 * 125))
        picture.save(folder / f"{number:06}.jpg", quality=90)


def copies_follow(column):
    """Every hundredth row is a copy of the one before. The column holds splits or units."""
    column = np.asarray(column)
    return np.mean(column[98::100] == column[99::100]) >= 0.98 and len(set(column)) > 1


def freezing_photos(folder, images):
    def reset():
        (folder / "splits.parquet").unlink(missing_ok=True)
        _empty_cache(folder / "cache")

    return Contender(
        lambda: sk.freeze(folder / "splits.parquet", images, similarity=0.6),
        lambda splits: copies_follow(splits.column()),
        reset,
    )


@job("freeze a folder of photos", 1000, 10_000, None, must=2, aim=5)
def near_freeze_photos(rows, folder):
    write_photos(images := folder / "images", range(rows))
    imagededup = imagededup_finder()
    peer = Contender(lambda: imagededup(images), copies_follow)
    return Race(freezing_photos(folder, images), {"imagededup, finding copies": peer})


@job("freeze the photos again, with 100 more", None, 10_000, None, must=5, aim=20)
def near_refreeze_photos(rows, folder):
    write_photos(images := folder / "images", range(rows))
    first = freezing_photos(folder, images)
    first.reset()
    first.run()
    shutil.copytree(folder / "cache", folder / "warm")
    shutil.copy(folder / "splits.parquet", folder / "first.parquet")
    write_photos(images, range(rows, rows + 100))

    def restore():
        first.reset()
        shutil.copytree(folder / "warm", folder / "cache")
        shutil.copy(folder / "first.parquet", folder / "splits.parquet")

    return Race(Contender(first.run, first.check, restore), {"the first freeze": first})


# Texts


def text_race(texts, check):
    peers = {"datasketch, 0.9": lambda: by_datasketch(texts), "rensa, 0.8": lambda: by_rensa(texts)}
    return quality_race(lambda: by_splitkeep(pl.Series(texts)), peers, check)


def copied_text_race(texts, chosen, edit, floor):
    """All texts, and an edited copy of each that is `chosen`."""
    rows = np.array([row for row, text in enumerate(texts) if chosen(text)])
    planted = {f"{len(rows):,} copies": (rows, len(texts) + np.arange(len(rows)))}
    return text_race(
        texts + [edit(texts[row]) for row in rows], finding(planted, dict.fromkeys(planted, floor))
    )


def replacing_one(pieces_of, joint, texts):
    """An edit that swaps one piece of a text for a different one from any text."""
    chance, stock = random.Random(0), [piece for text in texts for piece in pieces_of(text)]

    def edit(text):
        pieces = pieces_of(text)
        place = chance.randrange(len(pieces))
        pieces[place] = next(new for new in iter(lambda: chance.choice(stock), None) if new != pieces[place])
        return joint.join(pieces)

    return edit


@job("find messages in another case and spacing", None, 2585, None)
def near_texts_case(rows, folder):
    def has_letters(text):
        return any(map(str.isalnum, text))

    return copied_text_race(_messages(), has_letters, lambda text: f" {text.upper().replace(' ', '  ')}", 1)


@job("find messages of 8 words or more, with one changed", None, 2585, None)
def near_texts_word(rows, folder):
    texts = _messages()
    return copied_text_race(
        texts, lambda text: len(text.split()) >= 8, replacing_one(str.split, " ", texts), 0.9
    )


@job("find Chinese reviews of 10 characters or more, with one changed", None, 5990, None)
def near_texts_chinese(rows, folder):
    texts = pl.read_csv(_data("waimai_10k.csv"))["review"].unique(maintain_order=True).to_list()[1::2]
    return copied_text_race(texts, lambda text: len(text) >= 10, replacing_one(list, "", texts), 0.85)


@job("link no different questions that share a prompt", None, 1500, None)
def near_texts_prompt(rows, folder):
    return text_race([PROMPT + question for question in _questions()[:rows]], linking_at_most(5))


def many_texts(rows):
    """30 words each, drawn from real questions. Every hundredth is the one before with a word added."""
    words = pl.Series(" ".join(_questions()).split())
    drawn = np.random.default_rng(0).integers(len(words), size=(rows, 30))
    drawn[99::100] = drawn[98::100]
    texts = pl.concat(
        [words.gather(part.ravel()).reshape(part.shape).arr.join(" ") for part in np.split(drawn, 10)]
    )
    return texts.scatter(np.arange(99, rows, 100), texts[99::100] + " indeed")


def freezing_texts(folder, texts, check=copies_follow):
    path, table = folder / "splits.parquet", pl.DataFrame({"text": texts}).with_row_index("id")
    table = table.with_columns(id="text-" + pl.col("id").cast(pl.String))
    return Contender(
        lambda: sk.freeze(path, table, id="id", near="text", similarity=0.6),
        lambda splits: check(splits.column()),
        lambda: path.unlink(missing_ok=True),
    )


def text_speed_race(rows, folder, name, find):
    texts = many_texts(rows)
    as_list = texts.to_list()
    peer = Contender(lambda: find(as_list), lambda units: np.mean(units[98::100] == units[99::100]) > 0.5)
    return Race(freezing_texts(folder, texts), {name: peer})


@job("freeze texts, beside datasketch", None, 100_000, 1_000_000, must=4, aim=10)
def near_freeze_datasketch(rows, folder):
    return text_speed_race(rows, folder, "datasketch, finding copies", by_datasketch)


@job("freeze texts, beside rensa", None, 100_000, 1_000_000, must=0.7, aim=2)
def near_freeze_rensa(rows, folder):
    return text_speed_race(rows, folder, "rensa, finding copies", by_rensa)


@job("freeze texts of which 100,000 are one, beside different ones", None, 110_000, None, must=1, aim=1)
def near_freeze_copies(rows, folder):
    texts = many_texts(rows)
    copies = texts.clone().scatter(np.arange(100_000), texts[0])
    ours = freezing_texts(folder, copies, lambda column: len(set(column[:100_000])) == 1)
    return Race(ours, {"different texts": freezing_texts(folder, texts)})


# Vectors


@job("find vectors of 384 numbers at cosine 0.95", None, 100_000, None, must=5, aim=12)
def near_vectors(rows, folder):
    import faiss

    vectors = np.random.default_rng(0).standard_normal((rows, 384), np.float32)
    originals, copies = np.arange(2000), np.arange(rows - 2000, rows)
    faiss.normalize_L2(vectors)
    aside = vectors[copies] - vectors[originals] * np.vecdot(vectors[copies], vectors[originals])[:, None]
    faiss.normalize_L2(aside)
    vectors[copies] = 0.955 * vectors[originals] + np.sqrt(1 - 0.955**2) * aside

    def build():
        index = faiss.index_factory(384, "IVF512,Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.niter = 5
        index.train(vectors[: 40 * 512])
        index.add(vectors)
        return index

    def search(index, probes, queries):
        index.nprobe = probes
        limits, _, found = index.range_search(vectors[queries], 0.95)
        return units_of(np.c_[np.repeat(queries, np.diff(limits).astype(int)), found], rows)

    def check(units):
        found = np.mean(units[originals] == units[copies])
        return found >= 0.99 and f"found {found:.1%}"

    trial = build()  # faiss gets the fewest probes that find enough, and is not charged for learning that
    probes = next(count for count in range(1, 513) if check(search(trial, count, np.r_[originals, copies])))
    peer = Contender(lambda: search(build(), probes, np.arange(rows)), check)
    return Race(Contender(lambda: by_splitkeep(vectors, 0.95), check), {f"faiss IVF, {probes} probes": peer})
