"""Near-duplicate texts: what is found, what is linked falsely, and how fast. These jobs need `--data`."""

import random

import numpy as np
import polars as pl
from copies import by_splitkeep, copies_follow, finding, linking_at_most, public_data, quality_race, units_of
from harness import Contender, Race, job

import splitkeep as sk

PROMPT = (
    "Below is an instruction that describes a task. Write a response that appropriately completes the "
    "request. Think step by step, and give your final answer at the end.\n\n### Instruction:\n"
)


def _messages():
    lines = public_data("sms.tsv").read_text(encoding="utf-8").splitlines()
    return list(dict.fromkeys(line.split("\t", 1)[1] for line in lines))[1::2]


def _questions():
    return pl.read_ndjson(public_data("gsm8k_train.jsonl"))["question"].to_list()[1::2]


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
    texts = pl.read_csv(public_data("waimai_10k.csv"))["review"].unique(maintain_order=True).to_list()[1::2]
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
