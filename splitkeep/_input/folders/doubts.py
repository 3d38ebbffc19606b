"""Names that match in a way that no rule can hold. Where such files would be parted, a first freeze asks."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief
from splitkeep._input.folders.finding import are_serial
from splitkeep._input.folders.judging import Side, annotation_of, sampled
from splitkeep._input.folders.looks import Look
from splitkeep._input.folders.names import DIRECTORY, FILE_NAME
from splitkeep._input.folders.pairing import Pairing, same_key, units_of
from splitkeep._input.folders.proposing import FEW

_FEWEST_PAIRS = 3
_SERIES_COMPARED = 8
_LEAST_SHARE_WITH_AFFIX = 0.1
"""In a folder of words, a few are another word with an ending."""
_FULL_GRID = 0.9
_BY_FOLDER = "^(.*)/"


class _Doubt(NamedTuple):
    pairs: pl.DataFrame
    """Files side by side, the second with `_right` after each column's name."""
    pattern: str


def refuse_parted_companions(files: pl.DataFrame, pairing: Pairing, groups: list[pl.Series]) -> None:
    if not files["is_media"].any():
        return
    linked = [*map(same_key, [files["stem"], *groups]), *pairing.pairs.values()]
    files = files.with_columns(unit=units_of(len(files), linked), file=FILE_NAME, directory=DIRECTORY)
    is_alone = files["unit"].is_unique()
    searches = [_a_folder_a_case]
    if is_alone.any():
        searches += [_padded_numbers, _glued_affixes] if groups else [_padded_numbers, _glued_affixes, _grids]
    for search in searches:
        for pairs, pattern in search(files):
            if len(parted := pairs.filter(pl.col("unit") != pl.col("unit_right"))) >= _FEWEST_PAIRS:
                raise _question(parted["id"][0], parted["id_right"][0], pattern)


def _padded_numbers(files: pl.DataFrame) -> Iterator[_Doubt]:
    """`7.jpg` and `007.png`, where one series annotates the other."""
    if not files["file"].str.contains("(?:^|[^0-9])0[0-9]").any():
        return
    written = pl.col("name").str.extract_all("[0-9]+").list.join("/")
    files = files.with_columns(
        series=pl.col("name").str.replace_all("[0-9]+", "#") + pl.col("extension"),
        written=written,
        key=written.str.replace_all("(^|/)0+([0-9])", "${1}${2}"),
    )
    largest = files.group_by("series").len().sort("len", "series", descending=True).head(_SERIES_COMPARED)
    series = files.join(largest, "series", "semi").unique(["series", "key"], maintain_order=True)
    for one, other in combinations(series.sort("id").partition_by("series"), 2):
        pairs = one.join(other, "key", maintain_order="left")
        padded = pairs.filter(pl.col("written") != pl.col("written_right"))
        if len(padded) and 2 * len(pairs) >= min(len(one), len(other)):
            sample = sampled(padded)
            sides = (
                Side("*", Look(each.join(sample, "key", "semi").sort("key")), len(each))
                for each in (one, other)
            )
            if annotation_of(*sides) is not None:
                yield _Doubt(padded, "0*([0-9]+)[^0-9/]*[.][^./]+$")


def _glued_affixes(files: pl.DataFrame) -> Iterator[_Doubt]:
    """`cat` and `catmask`, or `maskcat`. In sorted order, such a name tends to follow the plain one."""
    names, fewest = files["file"].unique(), _LEAST_SHARE_WITH_AFFIX * len(files)
    plain = files.unique("file", maintain_order=True)
    for is_ending in (True, False):
        ordered = (names if is_ending else names.str.reverse()).sort().to_frame("name")
        name, before = pl.col("name"), pl.col("name").shift()
        rests = ordered.select(name.str.strip_prefix(before).filter(name.str.starts_with(before)))["name"]
        for rest in rests.filter(rests.str.contains(r"^\pL{2,}$")).mode().sort().head(1):
            affix = rest if is_ending else rest[::-1]
            stripped = (
                pl.col("file").str.strip_suffix(affix)
                if is_ending
                else pl.col("file").str.strip_prefix(affix)
            )
            affixed = files.filter(stripped != pl.col("file")).with_columns(file=stripped)
            pairs = plain.join(affixed, "file", maintain_order="left")
            if len(pairs) >= max(fewest, len(affixed) / 2):
                core = f"([^/]+?)(?:{affix})?" if is_ending else f"(?:{affix})?([^/]+)"
                yield _Doubt(pairs, f"{core}[.][^/]+$")


def _a_folder_a_case(files: pl.DataFrame) -> Iterator[_Doubt]:
    """`p1/p1_t1` and `p1/seg`: small folders, with one name that recurs in most and others that do not."""
    if (count := files["directory"].n_unique()) < _FEWEST_PAIRS:
        return
    folders = pl.col("directory").n_unique().over("file")
    small = files.filter(pl.len().over("directory") <= FEW).with_columns(folders=folders)
    recurring = small.filter(2 * pl.col("folders") >= count, pl.col("folders") >= _FEWEST_PAIRS)
    recurring = recurring.filter(~pl.col("file").str.contains("[0-9]$"))
    if 2 * len(small) >= len(files):
        own = small.filter(pl.col("folders") == 1)
        yield _Doubt(own.join(recurring, "directory", maintain_order="left"), _BY_FOLDER)


def _grids(files: pl.DataFrame) -> Iterator[_Doubt]:
    """Each name in each of many folders, or with each of many endings. Running numbers match by chance."""
    media = files.filter("is_media").with_columns(
        start=pl.col("file").str.extract("^(.+)[ _.-]"),
        ending=pl.col("file").str.extract(r"[ _.-](\pL[^ _.-]*)$"),
    )
    for name, variant, pattern in [
        ("file", "directory", "([^/]+)[.][^./]+$"),
        ("start", "ending", "([^/]+)[ _.-][^/ _.-]+[.][^./]+$"),
    ]:
        cells = media.drop_nulls([name, variant])
        names, variants = cells[name].n_unique(), cells[variant].n_unique()
        is_grid = min(names, variants) > FEW and _FULL_GRID * names * variants <= len(cells)
        if not is_grid or 2 * len(cells) < len(media) or are_serial(cells[name].unique()):
            continue
        if names > variants:
            yield _Doubt(cells.unique(name, maintain_order=True).join(cells, name), pattern)
        elif variant == "directory":
            yield _Doubt(cells.unique(variant, maintain_order=True).join(cells, variant), _BY_FOLDER)


def _question(one: str, other: str, pattern: str) -> SplitkeepError:
    return SplitkeepError(
        f"{brief(one)} and {brief(other)} look like files of one example, as do others, and nothing keeps "
        "them in one split.",
        Hint(
            "If they belong together, pass a pattern that captures what they share, such as {}. If they are "
            "unrelated, pass {}.",
            Option("companions", pattern),
            Option("companions", False),
        ),
    )
