"""XXH64 of keys, one at a time or a column at once, and a mixer for hashes."""

import functools

import numpy as np
import polars as pl
import polars_hash  # noqa: F401 (it adds the namespace `nchash` to expressions)
import xxhash

from splitkeep._base.arrays import Hashes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.threads import blocks

Salt = int | str

_LARGEST_SALT = 10**4000  # Python spells out no integer of many more digits
_SPARK_SEED = 42
_WORTH_THREADS = 100_000
_KEYS_A_QUERY = 2**22


def salt_seed(salt: Salt) -> int:
    """The XXH64 seed that draws under `salt` use. Spark's `xxhash64(salt, key)` chains the same way."""
    return xxhash.xxh64_intdigest(str(salt).encode(), _SPARK_SEED)


def checked_salt(salt: object) -> Salt:
    if isinstance(salt, str) and salt.isprintable():
        return str(salt)
    if isinstance(salt, int | np.integer) and not isinstance(salt, bool) and abs(int(salt)) < _LARGEST_SALT:
        return int(salt)
    raise SplitkeepError(
        Hint(
            "{} is not allowed. Pass printable text, or an integer of up to 4,000 digits.",
            Option("salt", salt),
        )
    )


def hash_expression(keys: pl.Expr, seed: int) -> pl.Expr:
    hashed: pl.Expr = keys.cast(pl.String).nchash.xxhash64(seed=seed)  # type: ignore[attr-defined]
    return hashed


def hash_column(keys: pl.Series, seed: int) -> Hashes:
    """Polars holds only a piece at a time, since its memory is far slower to get than NumPy's huge pages."""
    hashes, start = np.empty(len(keys), np.uint64), 0
    for part in blocks(len(keys), _KEYS_A_QUERY):
        for chunk in evaluate(keys[part], _hash_of_first(seed)).get_chunks():
            hashes[start : start + len(chunk)] = chunk.to_numpy()
            start += len(chunk)
    return hashes


@functools.lru_cache(maxsize=64)
def _hash_of_first(seed: int) -> pl.Expr:
    return hash_expression(pl.first(), seed)


def evaluate(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression over `pl.first()`. Only the streaming engine spreads one column over all cores."""
    if len(column) < _WORTH_THREADS:
        return column.to_frame().select(expression).to_series()
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def mix(values: Hashes) -> Hashes:
    """The splitmix64 finaliser: a bijection whose output looks unrelated to its input."""
    mixed = values >> np.uint64(30)
    mixed ^= values
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed
