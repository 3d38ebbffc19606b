"""Finds Polars in what a worker would run: after a fork it waits for threads that no longer exist."""

import functools
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from splitkeep._results.split import Split

_MOST_OBJECTS = 20_000
_MOST_ITEMS = 64
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_ENTRY_POINTS = ("__getitem__", "__iter__", "__call__", "forward")


def reaches_polars(roots: Iterable[object]) -> bool:
    """Whether `roots` hold a Polars object, or run code of the user's that names one or Polars itself."""
    queue = deque(roots)
    seen: dict[int, object] = {}
    while queue and len(seen) < _MOST_OBJECTS:
        value = queue.popleft()
        if id(value) in seen or isinstance(value, str | bytes | int | float | Split):
            continue
        seen[id(value)] = value
        if _is_polars(value):
            return True
        queue.extend(_parts(value))
    return False


def _is_polars(value: object) -> bool:
    if isinstance(value, ModuleType):
        home = value.__name__
    else:
        home = (value if isinstance(value, FunctionType | type) else type(value)).__module__
    return str(home).partition(".")[0] == "polars"


def _parts(value: Any) -> Iterator[object]:
    if isinstance(value, FunctionType):
        yield from _used_by(value)
    elif isinstance(value, MethodType):
        yield from (value.__self__, *_methods(type(value.__self__), [value.__name__]))
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, dict):
        yield from islice(value.values(), _MOST_ITEMS)
    elif isinstance(value, list | tuple | set):
        yield from islice(value, _MOST_ITEMS)
    elif not isinstance(value, ModuleType | type):
        yield from getattr(value, "__dict__", {}).values()
        yield from (getattr(value, name, None) for name in getattr(type(value), "__slots__", ()))
        yield from _methods(type(value), _ENTRY_POINTS)


def _methods(owner: type, names: Iterable[str]) -> Iterator[object]:
    """The named attributes and those that they use. Not `__init__`, which may use Polars in the parent."""
    queue, seen = list(names), set()
    while queue:
        if (name := queue.pop()) not in seen:
            seen.add(name)
            for member in [vars(base)[name] for base in owner.__mro__ if name in vars(base)]:
                member = getattr(member, "fget", None) or getattr(member, "__func__", member)
                yield member
                queue.extend(_names(member.__code__) if isinstance(member, FunctionType) else ())


def _used_by(function: FunctionType) -> Iterator[object]:
    yield from (function.__defaults__, function.__kwdefaults__, getattr(function, "__wrapped__", None))
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    yield from map(function.__globals__.get, _names(function.__code__))


def _names(code: CodeType) -> Iterator[str]:
    if code.co_filename.startswith(_LIBRARY_FOLDERS):
        return
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
