"""Types for nested JSON, taken from a sample. Typed records are parsed and hashed twice as fast as dicts."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import msgspec

from splitkeep._core.cells import Record

_MOST_FIELDS = 32
"""More keys are likely data themselves, such as the words of a text."""
_MOST_LEVELS = 2
"""Deeper objects, such as the arguments of tool calls, seldom have one shape."""


def decoder_for(columns: Mapping[str, Sequence[Any]]) -> msgspec.json.Decoder[Any]:
    """For objects with these columns. It skips their other keys, and refuses values unlike the sample's."""
    return msgspec.json.Decoder(_record(columns, level=0))


def _shape(values: Sequence[Any], level: int) -> Any:
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds == {list}:
        return list[_shape(list(chain.from_iterable(present)), level)] | None  # type: ignore[misc]
    if kinds != {dict} or level > _MOST_LEVELS:
        return Any
    if len(keys := dict.fromkeys(chain.from_iterable(present))) > _MOST_FIELDS:
        return Any
    return _record({key: [value.get(key) for value in present] for key in keys}, level) | None


def _record(columns: Mapping[str, Sequence[Any]], level: int) -> Any:
    names = {f"field{at}": key for at, key in enumerate(columns)}
    fields = [(name, _shape(columns[key], level + 1), None) for name, key in names.items()]
    return msgspec.defstruct("Shape", fields, bases=(Record,), rename=names, forbid_unknown_fields=level > 0)
