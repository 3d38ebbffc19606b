"""The user's metadata as JSON, with tags for the tuples, keys and floats that JSON would change."""

import json
import math
from typing import Any

import numpy as np

from splitkeep._base.errors import SplitkeepError

MAX_DEPTH = 32
MAX_VALUES = 500_000
MAX_BYTES = 16 << 20


def to_json(metadata: Any) -> Any:
    """Equal metadata always gives equal JSON."""
    seen = size = 0

    def encode(value: Any, depth: int) -> Any:
        nonlocal seen, size
        seen += 1
        size += len(value) if isinstance(value, str) else 0
        if depth > MAX_DEPTH or seen > MAX_VALUES or size > MAX_BYTES:
            raise SplitkeepError(
                f"The metadata is past a limit: {MAX_DEPTH} levels of nesting, {MAX_VALUES:,} values or "
                f"{MAX_BYTES >> 20} MiB of text. Keep it in a file of its own, and store that file's name."
            )
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if type(value) is float and not math.isfinite(value):
            return {"$float": str(value)}
        is_small_integer = type(value) is int and abs(value) < 2**4096
        if value is None or type(value) in (bool, float, str) or is_small_integer:
            return value
        if type(value) in (list, tuple):
            items = [encode(item, depth + 1) for item in value]
            return items if type(value) is list else {"$tuple": items}
        if type(value) is not dict:
            raise SplitkeepError(
                f"The metadata holds a {type(value).__name__}, which could not come back as it went in. Use "
                "None, booleans, numbers, text, and plain lists, tuples and dicts."
            )
        pairs = [[encode(key, depth + 1), encode(item, depth + 1)] for key, item in value.items()]
        pairs.sort(key=lambda pair: json.dumps(pair[0]))
        plain = all(isinstance(key, str) and not key.startswith("$") for key, _ in pairs)
        return dict(map(tuple, pairs)) if plain else {"$dict": pairs}

    return encode(metadata, 0)


def from_json(value: Any) -> Any:
    match value:
        case {"$tuple": items}:
            return tuple(map(from_json, items))
        case {"$dict": pairs}:
            return {from_json(key): from_json(item) for key, item in pairs}
        case {"$float": text}:
            return float(text)
        case dict():
            return {key: from_json(item) for key, item in value.items()}
        case list():
            return list(map(from_json, value))
    return value


def same(first: Any, second: Any) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and True, and finds NaN equal to itself."""
    return json.dumps(to_json(first)) == json.dumps(to_json(second))


def as_stored(metadata: Any) -> Any:
    """Checked, and as it will come back, with nothing shared with the caller."""
    return from_json(to_json(metadata))
