"""The files of a folder, in one order, as chosen by globs."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from splitkeep._base.errors import NoRowsError, SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._input.walking import as_text, walk

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def list_files(
    folder: Path, include: Sequence[str] = (), exclude: Sequence[str] = (), manifest: Path | None = None
) -> pl.DataFrame:
    """The `id` and `path` of each file but the manifest, sorted by the parts of the path."""
    skipped = _names_of(manifest, folder)
    names = pl.Series([name for name, _ in walk(folder) if name not in skipped], dtype=pl.String)
    if names.is_empty():
        raise NoRowsError(f"{brief(str(folder))} holds no files, other than hidden ones. Check the path.")
    return listed(folder, names, include, exclude)


def listed(
    folder: Path, names: pl.Series, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> pl.DataFrame:
    """As `list_files`, for these relative names."""
    prefix = as_text(os.fsencode(os.path.join(folder, "")))
    name = pl.col("name").sort_by(pl.col("name").str.replace_all("/", "\0", literal=True))
    files = names.to_frame("name").select(name)
    files = files.with_columns(
        id=pl.col("name").str.normalize("NFC"),
        path=prefix + pl.col("name").str.replace_all("/", os.sep, literal=True),
    )
    files = _chosen(files, include, exclude)
    if files["id"].n_unique() < len(files):
        twins = files["name"].filter(files["id"].is_duplicated())
        raise SplitkeepError(
            f"Some files in {brief(str(folder))} have one name, with its accents stored in two ways: "
            f"{few(twins, len(twins))}. Rename or remove one of each pair."
        )
    return files.drop("name")


def matches(ids: pl.Series, globs: Sequence[str], with_folders: bool = False) -> pl.Series:
    """Which ids end as one of the globs does, in any letter case, or lie in a folder that ends so."""
    matched = pl.repeat(False, len(ids), eager=True)
    for glob in globs:
        written = unicodedata.normalize("NFC", glob).removeprefix("./").rstrip("/")
        tokens = re.findall(r"(?s)\*\*/?|\[[^\]]+\]|.", written)
        regex = "".join(_WILDCARDS.get(token) or _literal_or_set(token) for token in tokens)
        try:
            matched |= ids.str.contains(f"(?is)(?:^|/){regex}{'(?:$|/)' if with_folders else '$'}")
        except pl.exceptions.ComputeError:
            raise SplitkeepError(f"{brief(glob)} is not a valid glob. Write one such as '*.jpg'.") from None
    return matched


def _chosen(files: pl.DataFrame, include: Sequence[str], exclude: Sequence[str]) -> pl.DataFrame:
    chosen = files
    if include:
        chosen = chosen.filter(matches(chosen["id"], include, with_folders=True))
    if exclude:
        chosen = chosen.filter(~matches(chosen["id"], exclude, with_folders=True))
    if chosen.is_empty():
        wanted = [f"matches {few(include)}"] if include else []
        unwanted = [f"is left once {few(exclude)} is excluded"] if exclude else []
        raise SplitkeepError(
            f"No file {' and '.join(wanted + unwanted)}. The files are {few(files['id'], len(files))}."
        )
    return chosen


def _literal_or_set(token: str) -> str:
    if len(token) == 1:
        return pl.escape_regex(token)
    members = pl.escape_regex(token[1:-1].removeprefix("!")).replace(r"\-", "-")
    return f"[^{members}]" if token[1] == "!" else f"[{members}]"


def _names_of(manifest: Path | None, folder: Path) -> set[str]:
    """The names that a manifest and its lock have in `folder`, if they lie there."""
    if manifest is None:
        return set()
    place, root = manifest.parent.resolve() / manifest.name, folder.resolve()
    if not place.is_relative_to(root):
        return set()
    name = as_text(os.fsencode(place.relative_to(root).as_posix()))
    return {name, f"{name}.lock"}
