"""A folder as data: its files, their classes, and what must stay together."""

import os
import re
import unicodedata
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint
from splitkeep._base.wording import brief, few
from splitkeep._core.rows import Rows
from splitkeep._input.contents import digest_files
from splitkeep._input.folders.layout import class_folders, is_annotation, split_folders, stems
from splitkeep._input.walking import as_text, unreadable, walk


def scan(folder: str | os.PathLike[str], pattern: str | None = None) -> pl.DataFrame:
    """The files under `folder`, sorted by path, without hidden and system files.

    The columns are `id` (the relative path, with `/`), `path` (as on disk) and `label` (the class folder,
    or null). A glob such as `"*.jpg"` or `"cat/*"` keeps the ids that end so, in any letter case.
    """
    root = Path(os.path.expanduser(folder))
    names = pl.Series([name for name, _ in walk(root)], dtype=pl.String)
    if pattern is not None:
        names = _matching(names, pattern)
    return _listing(root, names)


def read_folder(folder: Path, known: pl.DataFrame | None = None, skip: Path | None = None) -> pl.DataFrame:
    """`scan`, with each file's `size`, `digest`, `content` (the digest, where it should link) and `stem`.

    A file whose `id` and `size` are in `known` takes its `digest` from there. `skip` is a file to leave out.
    """
    skipped = _names_of(skip, folder)
    files = _listing(
        folder, pl.Series([name for name, _ in walk(folder) if name not in skipped], dtype=pl.String)
    )
    files = files.with_columns(size=_sizes(files["path"]), stem=stems(files["id"]))
    files = files.with_columns(digest=_digests(files, known))
    content = pl.when(~is_annotation(files["id"], files["stem"])).then("digest")
    return files.select("id", "path", "label", "size", "digest", content.alias("content"), "stem")


def _listing(folder: Path, names: pl.Series) -> pl.DataFrame:
    if names.is_empty():
        raise SplitkeepError(f"{brief(str(folder))} holds no files, other than hidden ones. Check the path.")
    names = names.gather(names.str.replace_all("/", "\0", literal=True).arg_sort())
    ids = names.str.normalize("NFC")
    if len(twins := names.filter(ids.is_duplicated())):
        raise SplitkeepError(
            f"Some files in {brief(str(folder))} have one name, with its accents stored in two ways: "
            f"{few(twins, len(twins))}. Rename or remove one of each pair."
        )
    prefix = as_text(os.fsencode(os.path.join(folder, "")))
    paths = prefix + names.str.replace_all("/", os.sep, literal=True)
    return pl.DataFrame({"id": ids, "path": paths, "label": class_folders(ids)})


def _matching(names: pl.Series, pattern: str) -> pl.Series:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"\*\*/?|\[[^\]]+\]|.", unicodedata.normalize("NFC", pattern))
    regex = "".join(wildcards.get(token) or _literal_or_set(token) for token in tokens)
    try:
        matching = names.filter(names.str.normalize("NFC").str.contains(f"(?is)(?:^|/){regex}$"))
    except pl.exceptions.ComputeError:
        raise SplitkeepError(f"{brief(pattern)} is not a valid glob. Write one such as '*.jpg'.") from None
    if len(names) and not len(matching):
        raise SplitkeepError(f"No file matches {brief(pattern)}. The files are {few(names, len(names))}.")
    return matching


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


def _sizes(paths: pl.Series) -> pl.Series:
    try:
        return pl.Series([os.stat(path).st_size for path in paths.cast(pl.Binary).to_list()], dtype=pl.Int64)
    except OSError as error:
        raise unreadable(error.filename, error) from error


def _digests(files: pl.DataFrame, known: pl.DataFrame | None) -> pl.Series:
    digests = pl.repeat(None, len(files), dtype=pl.String, eager=True)
    if known is not None:
        stored = known.select(pl.col("id").cast(pl.String), pl.col("size").cast(pl.Int64), "digest")
        # Two digests for one id and size leave it open which is today's.
        stored = stored.unique().unique(["id", "size"], keep="none")
        digests = files.join(stored, on=["id", "size"], how="left", maintain_order="left")["digest"]
    unread = (digests.is_null() & (files["size"] > 0)).arg_true()
    fresh = digest_files(files["path"].gather(unread).cast(pl.Binary).to_list())
    return digests.cast(pl.String).scatter(unread, fresh)


def refuse_split_folders(rows: Rows) -> None:
    if rows.files is not None and (found := split_folders(rows.ids.values)) is not None:
        raise SplitkeepError(
            f"This folder is already split into {few(found.drop_nulls().unique().sort())}.",
            Hint(
                "Pin that split with {}; to split the files anew, {}.",
                Either("sk.adopt(path, folder) or `splitkeep adopt`", "`splitkeep adopt`"),
                Either("pass sk.scan(folder)", "move them out of these folders"),
            ),
        )
