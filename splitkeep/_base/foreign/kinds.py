"""Recognises other libraries' objects without importing those libraries."""

import sys


def is_a(value: object, module: str, *names: str) -> bool:
    """A library that nobody has imported cannot have made `value`."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name, ()) for name in names))
