"""What a tree's folders mean: splits, roles such as `images` and `masks`, and classes."""

import re
from collections.abc import Iterable

import polars as pl

from splitkeep._input.folders.names import DIRECTORY, IMAGE_FOLDERS, PARALLEL_FOLDERS

_SPLIT_WORD = re.compile(r"(?<![a-z])(train|val|dev|eval|test)(?:ing|id|idation|uation)?(?:set)?(?![a-z])")
_MOST_SPLITS = 3
_LEAST_TRAINED_ON = 0.6
_LEAST_DIVIDED = 0.8


class Tree:
    """The folders that some ids lie in. There are few beside the files, so they are read one by one."""

    def __init__(self, ids: pl.Series) -> None:
        self._directories = ids.cast(pl.String).to_frame("id").select(DIRECTORY).to_series()
        self._parts: dict[str, list[str]] = {
            path: path.split("/") if path else [] for path in self._directories.unique()
        }
        self.levels: list[set[str]] = [set() for _ in range(max(map(len, self._parts.values()), default=0))]
        """The folders' names at each depth."""
        for parts in self._parts.values():
            for level, name in zip(self.levels, parts, strict=False):
                level.add(name)
        self.names = set[str]().union(*self.levels)
        self._split_depth = next((at for at, names in enumerate(self.levels) if _are_splits(names)), None)

    def splits(self) -> pl.Series | None:
        """Each file's train, val or test folder (null outside them), or None if the tree has none."""
        if self._split_depth is None:
            return None
        return self._per_file(map(self._split_of, self._parts.values())).alias("split")

    def classes(self, roles: Iterable[str] = ()) -> pl.Series:
        """Each file's top folder, below any split folder, and not counting those that name a role."""
        skipped, names = set(roles), self.names
        if any(re.fullmatch(IMAGE_FOLDERS, name.lower()) for name in names):  # else `masks` may be a class
            skipped |= {name for name in names if re.fullmatch(PARALLEL_FOLDERS, name.lower())}
        start = 0 if self._split_depth is None else self._split_depth + 1
        below = (parts[start:] for parts in self._parts.values())
        return self._per_file(next((name for name in parts if name not in skipped), None) for parts in below)

    def without_splits(self) -> pl.Series:
        """Each file's directory with a closing slash, as `cat/` for `train/cat/1.jpg`."""
        return self._per_file(map(self._without_split, self._parts.values()))

    def _without_split(self, parts: list[str]) -> str:
        dropped = self._split_depth if self._split_of(parts) else None
        return "".join(f"{name}/" for depth, name in enumerate(parts) if depth != dropped)

    def _split_of(self, parts: list[str]) -> str | None:
        if self._split_depth is None or len(parts) <= self._split_depth:
            return None
        name = parts[self._split_depth]
        return name if split_word(name) else None

    def _per_file(self, by_directory: Iterable[str | None]) -> pl.Series:
        values = pl.Series(list(by_directory), dtype=pl.String)
        return self._directories.replace_strict(
            pl.Series(list(self._parts), dtype=pl.String), values, return_dtype=pl.String
        )


def split_folders(ids: pl.Series) -> pl.Series | None:
    """Each file's train, val or test folder (null outside them), or None if the tree has no such layout."""
    return Tree(ids).splits()


def unnamed_splits(ids: pl.Series) -> list[str]:
    """The top folders, largest first, if they divide the same subfolders as splits divide classes."""
    folders = ids.str.extract_groups(r"^(?P<top>[^/]+)/(?P<inner>[^/]+)/").struct.unnest()
    if folders["top"].has_nulls() or not 2 <= folders["top"].n_unique() <= _MOST_SPLITS:
        return []
    sizes = folders["top"].value_counts().sort("count", "top", descending=True)
    by_inner = folders.group_by("inner").agg(
        tops=pl.col("top").n_unique(), share=(pl.col("top") == sizes["top"][0]).mean()
    )
    is_divided = (by_inner["tops"] == len(sizes)) & (by_inner["share"] > 0.5)
    are_splits = is_divided.sum() >= max(2, _LEAST_DIVIDED * len(by_inner))
    return sizes["top"].to_list() if are_splits and sizes["count"][0] >= _LEAST_TRAINED_ON * len(ids) else []


def split_word(name: str) -> str | None:
    """The word for a split in a name, as `val` in `Validation2017`."""
    word = _SPLIT_WORD.search(name.lower())
    return word[1] if word else None


def _are_splits(names: set[str]) -> bool:
    """Whether the folders of one level are splits, and not classes of which one is a `train`."""
    words = [word for name in names if (word := _SPLIT_WORD.search(name.lower()))]
    if len({word[1] for word in words}) < 2 or 2 * len(words) < len(names):
        return False
    if len(words) == len(names):
        return True
    # Beside other folders, two must differ in their split word alone. `train` and `test_tube` do not.
    kinds_by_rest: dict[str, set[str]] = {}
    for word in words:
        rest = word.string[: word.start()] + word.string[word.end() :]
        kinds_by_rest.setdefault(re.sub(r"[\W\d_]", "", rest), set()).add(word[1])
    return any(len(kinds) > 1 for kinds in kinds_by_rest.values())
