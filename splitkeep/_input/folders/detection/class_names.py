"""The names of a YOLO tree's class numbers, from its own `data.yaml` or `classes.txt`."""

import re
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.folders.detection.yolo import MOST_CLASSES
from splitkeep._input.walking import read_whole

_YAML = r"(?i)\.ya?ml$"
_LIST = r"(?i)(?:^|/)classes\.txt$|\.names$|\.labels$"
_HAS_NAMES = re.compile(r"""(?m)^[ \t]*["']?names["']?[ \t]*:""")
_ABOUT_LABELS = ("kpt_shape", "flip_idx", "kpt_names", "channels")


@dataclass(frozen=True)
class ClassNames:
    path: str
    by_number: dict[int, str]
    settings: dict[str, Any] = field(default_factory=dict)
    """What else a `data.yaml` says of the labels, such as the shape of key points."""


def class_names(files: pl.DataFrame) -> ClassNames | None:
    """From the topmost YAML files that have `names` or, failing those, the topmost lists. They must agree."""
    depth = pl.col("id").str.count_matches("/", literal=True).alias("depth")
    for pattern, read in ((_YAML, _from_yaml), (_LIST, _from_list)):
        candidates = files.filter(pl.col("id").str.contains(pattern)).with_columns(depth)
        for level in candidates.sort("depth", "id").partition_by("depth"):
            if found := [names for names in map(read, level["path"]) if names is not None]:
                return _agreed(found)
    return None


def _agreed(found: list[ClassNames]) -> ClassNames:
    """A labelling tool adds to its list as classes turn up, so one list may be the start of another."""
    longest = max(found, key=lambda names: len(names.by_number))
    for other in found:
        if not other.by_number.items() <= longest.by_number.items():
            raise SplitkeepError(
                f"{brief(longest.path)} and {brief(other.path)} give the class numbers different names. "
                "Number all the labels in one way, and remove the file that does not apply."
            )
    return longest


def _from_list(path: str) -> ClassNames | None:
    names = [line.strip() for line in _text(path).rstrip().splitlines()]
    return ClassNames(path, dict(enumerate(names))) if names else None


def _from_yaml(path: str) -> ClassNames | None:
    import yaml

    if not _HAS_NAMES.search(text := _text(path)):
        return None
    try:
        # Only as texts are the classes `no` and `010` more than False and 8.
        texts, values = yaml.load(text, yaml.BaseLoader), yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SplitkeepError(
            f"{brief(path)} is not valid YAML. Mend it: {' '.join(str(error).split())}"
        ) from error
    names = texts.get("names") if isinstance(texts, dict) else None
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict):  # Darknet's `names` is the path of a list
        return None
    if not all(_is_class(number) and isinstance(name, str) for number, name in names.items()):
        raise SplitkeepError(
            f"In {brief(path)}, `names` is no list of class names. Write one, as in [cat, dog]."
        )
    settings = {key: values[key] for key in _ABOUT_LABELS if key in values}
    return ClassNames(path, {int(number): name for number, name in names.items()}, settings)


def _is_class(text: str) -> bool:
    return re.fullmatch("[0-9]{1,9}", text) is not None and int(text) < MOST_CLASSES


def _text(path: str) -> str:
    try:
        return read_whole(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SplitkeepError(f"{brief(path)} is not UTF-8. Save it in that encoding.") from None
