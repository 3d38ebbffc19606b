"""Judging and cleaning a split that someone else made."""

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import text_ids

import splitkeep as sk

LEAKS = 500


def _published(rows):
    """A last fifth as test, whose first rows repeat the texts of training rows and precede them in time."""
    cut, numbers = rows * 4 // 5, np.arange(rows)
    origins = np.where((numbers >= cut) & (numbers < cut + LEAKS), numbers - LEAKS, numbers)
    return pl.DataFrame({"id": text_ids(rows), "time": origins}).with_columns(
        text=pl.format("What is said in review number {} of them?", "time"),
        part=pl.when(pl.Series(numbers < cut)).then(pl.lit("train")).otherwise(pl.lit("test")),
    )


@job("audit, by time", 10_000, 1_000_000, None)
def audits_time(rows, _):
    table = _published(rows).to_pandas()

    def with_pandas():
        is_train = table["part"] == "train"
        return table["id"].is_unique and (table["time"][~is_train] < table["time"][is_train].max()).sum()

    def check(affected):
        return affected == LEAKS - 1

    ours = Contender(lambda: sk.audit(table, split="part", id="id", time="time").affected, check)
    return Race(ours, {"pandas is_unique and max": Contender(with_pandas, check)})


@job("audit of texts, and its page", 10_000, 1_000_000, None)
def audits_page(rows, folder):
    frame, page = _published(rows), folder / "leaks.html"
    return Race(
        Contender(
            lambda: sk.audit(frame, split="part", id="id", content="text").write_html(page),
            lambda _: f"{LEAKS} of" in page.read_text("utf-8"),
        )
    )


@job("adopt, with train cleaned of test's texts", 10_000, 1_000_000, None)
def audits_protect(rows, folder):
    table, path = _published(rows).to_pandas(), folder / "splits.parquet"

    def ours():
        return len(sk.adopt(path, table, split="part", id="id", content="text", protect="test")["train"])

    def with_pandas():
        is_train = table["part"] == "train"
        return len(table[is_train & ~table["text"].isin(table["text"][~is_train])])

    def check(kept):
        return kept == rows * 4 // 5 - LEAKS

    return Race(
        Contender(ours, check, lambda: path.unlink(missing_ok=True)),
        {"pandas isin": Contender(with_pandas, check)},
    )
