"""What a tree's folder and file names mean: splits, classes, and files that annotate others."""

import polars as pl

_IMAGE_FOLDERS = "images|jpegimages"
_ANNOTATION_FOLDERS = "labels|masks|annotations"
_PARALLEL_FOLDERS = f"{_IMAGE_FOLDERS}|{_ANNOTATION_FOLDERS}"
_SPLIT_WORD = r"(?:^|[^a-z])(train|val|dev|eval|test)(?:ing|id|idation|uation)?(?:set)?(?:$|[^a-z])"
_SPLIT_KIND = pl.col("name").str.to_lowercase().str.extract(_SPLIT_WORD)
_IS_SPLIT = _SPLIT_KIND.is_not_null()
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
    parent = f"(?i)(^|/)(?:{_PARALLEL_FOLDERS})/"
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


def is_example(ids: pl.Series) -> pl.Series:
    """False for annotations and, among images or sounds, for the likes of `data.yaml` and `README.md`."""
    examples = ~is_annotation(ids, stems(ids))
    is_note = ids.str.contains(rf"{_NOTE}|\.md$")
    mostly_media = (examples & ids.str.contains(_MEDIA)).sum() > (examples & is_note).sum()
    return examples & ~is_note if mostly_media else examples


def split_folders(ids: pl.Series) -> pl.Series | None:
    """Each file's train, val or test folder (null outside them), or None if the tree has no such layout."""
    parents = _parents(ids)
    folders = _folders(parents)
    level = _split_level(folders)
    if level is None:
        return None
    return _first_of_each(parents, folders.filter(_IS_SPLIT, depth=level)).alias("split")


def without_split_folders(ids: pl.Series) -> pl.Series:
    """`train/cat/1.jpg` as `cat/1.jpg`, if the tree has such a layout."""
    folders = _folders(_parents(ids))
    if (level := _split_level(folders)) is None:
        return ids
    shortened = ids.str.replace(f"^((?:[^/]+/){{{level}}})[^/]+/", "${1}")
    in_split = _first_of_each(_parents(ids), folders.filter(_IS_SPLIT, depth=level)).is_not_null()
    return shortened.zip_with(in_split, ids)


def class_folders(ids: pl.Series) -> pl.Series:
    """Each file's top folder, below any split folder and not counting the likes of `images` and `labels`."""
    parents = _parents(ids)
    folders = _folders(parents)
    has_images = folders["name"].str.contains(f"(?i)^(?:{_IMAGE_FOLDERS})$").any()
    if (level := _split_level(folders)) is not None:
        folders = folders.filter(pl.col("depth") > level)
    if has_images:  # otherwise `masks` may well be a class
        folders = folders.filter(~pl.col("name").str.contains(f"(?i)^(?:{_PARALLEL_FOLDERS})$"))
    return _first_of_each(parents, folders).alias("label")


def _parents(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.String).str.replace(r"/?[^/]*$", "")


def _folders(parents: pl.Series) -> pl.DataFrame:
    """A row for each folder along each distinct parent path: `parent`, `name` and `depth`."""
    paths = parents.unique().to_frame("parent").filter(pl.col("parent") != "")
    folders = paths.with_columns(name=pl.col("parent").str.split("/")).explode("name")
    return folders.with_columns(depth=pl.int_range(pl.len()).over("parent"))


def _first_of_each(parents: pl.Series, folders: pl.DataFrame) -> pl.Series:
    first = folders.unique("parent", keep="first")
    return parents.replace_strict(first["parent"], first["name"], default=None, return_dtype=pl.String)


def _split_level(folders: pl.DataFrame) -> int | None:
    """The first depth that consists mostly of split folders. One `train` among vehicles is a class."""
    levels = folders.unique(["depth", "name"]).group_by("depth")
    fitting = levels.agg(fits=(_SPLIT_KIND.drop_nulls().n_unique() > 1) & (2 * _IS_SPLIT.sum() >= pl.len()))
    return min(fitting.filter("fits")["depth"], default=None)
