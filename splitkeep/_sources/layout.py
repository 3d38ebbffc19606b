"""What a tree's folder and file names mean: splits, classes, and files that annotate others."""

import polars as pl

_IMAGE_FOLDERS = "images|jpegimages"
_ANNOTATION_FOLDERS = "labels|masks|annotations"
_SPLIT_WORD = r"(?:^|[^a-z])(train|val|dev|eval|test)(?:ing|id|idation|uation)?(?:set)?(?:$|[^a-z])"
# An extension has a letter, so the numbered files `scan.001` and `scan.002` are not one stem.
_EXTENSION = r"(?i)([^/])\.\d?[a-z][a-z0-9]{0,7}(?:\.(?:gz|bz2|xz|zst))?$"
_NOTE = r"(?i)\.(?:txt|xml|json|yaml|yml|csv|cls|lab|caption)$"
_MEDIA = (
    r"(?i)\.(?:jpe?g|png|bmp|gif|tiff?|webp|heic|avif|p[bgp]m|dcm|nii(?:\.gz)?"
    r"|wav|flac|mp[34]|ogg|opus|m4a|avi|mov|mkv|webm)$"
)


def stems(ids: pl.Series) -> pl.Series:
    """One key for files that differ only in extension, or in a parent such as `images` and `labels`.

    Manifests pin these keys, so each depends on its own id alone, and this rule must not change.
    """
    parent = f"(?i)(^|/)(?:{_IMAGE_FOLDERS}|{_ANNOTATION_FOLDERS})/"
    # A match uses up the slash that the next needs, so `images/labels/` takes a second pass.
    return (
        ids.str.replace(_EXTENSION, "${1}")
        .str.replace_all(parent, "${1}*/")
        .str.replace_all(parent, "${1}*/")
    )


def is_annotation(ids: pl.Series, stems: pl.Series) -> pl.Series:
    """Whether each file only describes another. Unrelated images often have byte-identical labels."""
    in_folder = pl.col("id").str.contains(f"(?i)(?:^|/)(?:{_ANNOTATION_FOLDERS})/")
    beside_media = pl.col("id").str.contains(_NOTE) & pl.col("id").str.contains(_MEDIA).any().over("stem")
    describes = (in_folder & (~in_folder).any().over("stem")) | beside_media
    return pl.DataFrame({"id": ids, "stem": stems}).select(describes).to_series()


def split_folders(ids: pl.Series) -> pl.Series | None:
    """Each file's train, val or test folder (null outside them), or None if the tree has no such layout."""
    parents = _parents(ids)
    names = _split_names(parents.unique())
    if not names:
        return None
    return _by_parent(parents, pl.element().is_in(names)).alias("split")


def class_folders(ids: pl.Series) -> pl.Series:
    """Each file's top folder, not counting split folders or the likes of `images` and `labels`."""
    parents = _parents(ids)
    distinct = parents.unique()
    is_class = ~pl.element().is_in(_split_names(distinct))
    if distinct.str.contains(f"(?i)(?:^|/)(?:{_IMAGE_FOLDERS})(?:/|$)").any():  # else `masks` is a class
        is_class &= ~pl.element().str.contains(f"(?i)^(?:{_IMAGE_FOLDERS}|{_ANNOTATION_FOLDERS})$")
    if names := _split_names(distinct):
        below_split = pl.element().is_in(names).cum_max()
        return _by_parent(parents, is_class & below_split).alias("label")
    return _by_parent(parents, is_class).alias("label")


def _parents(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.String).str.replace(r"/?[^/]*$", "")


def _by_parent(parents: pl.Series, condition: pl.Expr) -> pl.Series:
    """For each parent, its first folder that meets the condition."""
    distinct = parents.unique()
    first = (
        distinct.str.split("/").list.eval(pl.element().filter(condition & (pl.element() != ""))).list.first()
    )
    return parents.replace_strict(distinct, first, return_dtype=pl.String)


def _split_names(parents: pl.Series) -> list[str]:
    """The split folders of the first level that consists mostly of them. One `train` alone is a class."""
    parts = parents.filter(parents != "").str.split("/")
    for depth in range(max(parts.list.len().unique(), default=0)):
        names = parts.list.get(depth, null_on_oob=True).drop_nulls().unique()
        words = names.str.to_lowercase().str.extract(_SPLIT_WORD)
        if words.drop_nulls().n_unique() > 1 and 2 * words.count() >= len(names):
            return names.filter(words.is_not_null()).to_list()
    return []
