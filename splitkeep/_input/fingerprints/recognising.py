"""Tells from a column's values whether they are images, texts or vectors."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief
from splitkeep._core.near import Prints
from splitkeep._core.near.texts import TextPrints
from splitkeep._input.fingerprints.images import image_prints
from splitkeep._input.fingerprints.vectors import vector_prints
from splitkeep._input.folders.locating import are_paths
from splitkeep._input.walking import as_text

_TRIED = 1000


def fingerprint(column: Column, *, base: Path | None, digests: pl.Series | None = None) -> Prints:
    """Paths start from the working folder or else from `base`. A missing value links nothing.

    `digests` are those of the rows' contents, if they are known already. They spare reading images again.
    """
    if isinstance(column, np.ndarray):
        return vector_prints(column)
    if isinstance(column, list):
        return _of_objects(column, base, digests)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum) or column.null_count() == len(column):
        strings = (
            column.cast(pl.String) if column.count() else pl.Series([None] * len(column), dtype=pl.String)
        )
        if are_paths(_some(strings.filter(strings != "")), base):
            return image_prints(paths=strings, base=base, digests=digests)
        return TextPrints(strings)
    if column.dtype == pl.Binary:
        if _are_texts(column):
            return TextPrints(_decoded(column))
        return image_prints(encoded=column, digests=digests)
    if isinstance(column.dtype, pl.Struct) and set(column.struct.fields) == {"bytes", "path"}:
        encoded, paths = column.struct["bytes"].cast(pl.Binary), column.struct["path"].cast(pl.String)
        return image_prints(encoded=encoded, paths=paths, base=base, digests=digests)
    if isinstance(column.dtype, pl.List | pl.Array):
        return vector_prints(column)
    raise _neither(column.drop_nulls()[0])


def _of_objects(values: list[Any], base: Path | None, digests: pl.Series | None) -> Prints:
    values = [None if isinstance(value, float) and math.isnan(value) else value for value in values]
    present = [value for value in values if value is not None]
    types = set(map(type, present))

    def are_all(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if are_all(str):
        # Half of a surrogate pair, as a cut-off emoji leaves, is no letter and so can go.
        texts = [value and value.encode(errors="ignore").decode() for value in values]
        return fingerprint(pl.Series(texts, dtype=pl.String), base=base, digests=digests)
    if are_all(str, os.PathLike):
        paths = pl.Series([value and as_text(os.fsencode(value)) for value in values], dtype=pl.String)
        return image_prints(paths=paths, base=base, digests=digests)
    if are_all(bytes):
        return fingerprint(pl.Series(values, dtype=pl.Binary), base=base, digests=digests)
    if are_all(dict) and all(value.keys() == {"bytes", "path"} for value in present):
        structs = pl.Series(values, dtype=pl.Struct({"bytes": pl.Binary, "path": pl.String}))
        return fingerprint(structs, base=base, digests=digests)
    if all(issubclass(found, list | tuple) or hasattr(found, "__array__") for found in types):
        return vector_prints(values)
    raise _neither(next((value for value in present if not isinstance(value, str)), None))


def _some(values: pl.Series) -> pl.Series:
    return values.gather_every(len(values) // _TRIED + 1)


def _are_texts(values: pl.Series) -> bool:
    """Whether most are UTF-8, which a compressed image never is."""
    tried = _some(values.filter(values.bin.size() > 0)).to_list()
    return 2 * sum(value.decode(errors="ignore").encode() == value for value in tried) >= len(tried)


def _decoded(values: pl.Series) -> pl.Series:
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:  # a stray byte, which is no letter
        return pl.Series([None if value is None else value.decode(errors="ignore") for value in values])


def _neither(value: object) -> SplitkeepError:
    return SplitkeepError(
        f"Cannot look for near-duplicates of {brief(value)}, of type {type(value).__name__}.",
        Hint("Give {} one kind of value: image files as paths or bytes, texts, or vectors.", Option("near")),
    )
