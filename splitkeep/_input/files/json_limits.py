"""How deep JSON may nest. Parsers recurse, so this is checked before they see it."""

import numpy as np

from splitkeep._base.arrays import Counts
from splitkeep._base.threads import blocks

MOST_DEPTH = 100

_FIT_IN_CACHE = 2**17
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1

TOO_DEEP = f"nests lists and objects over {MOST_DEPTH} deep, which is the limit. Flatten it."


def is_too_deep(json: bytes) -> bool:
    """
    >>> is_too_deep(b"[" * 101), is_too_deep(b'"' + b"[" * 101 + b'"')
    (True, False)
    """
    if b"\\" in json:
        json = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(json.translate(None, _NOT_MARKS).replace(b'""', b""), np.uint8)
    is_in_text = np.logical_xor.accumulate(marks == ord('"'))
    return bool(np.cumsum(_STEPS[marks[~is_in_text]], dtype=np.int32).max(initial=0) > MOST_DEPTH)


def openings_by_line(lines: bytes) -> Counts:
    """How many brackets each line opens, which it cannot nest deeper than.

    >>> openings_by_line(b'{"a": [[]]}\\n\\n{}\\n').tolist()
    [3, 0, 1]
    """
    codes, marks = np.frombuffer(lines, np.uint8)[: len(lines) - lines.endswith(b"\n")], []
    for part in blocks(len(codes), _FIT_IN_CACHE):
        is_opening = codes[part] | 0x20 == ord("{")  # the two brackets differ in this bit
        marks.append(codes[part][np.flatnonzero(is_opening | (codes[part] == ord("\n")))])
    is_end = np.append(np.concatenate(marks) == ord("\n"), True)
    return np.diff(np.flatnonzero(is_end), prepend=-1) - 1
