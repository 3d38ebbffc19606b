"""How deep JSON may nest. Parsers recurse, so this is checked before they see it."""

import numpy as np

MOST_DEPTH = 100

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
