"""The library's messages name Python arguments. Here they come to name the flags."""

import re
import shlex
from ast import literal_eval
from contextlib import suppress

_PHRASES = {
    "sk.adopt(path, folder) or `splitkeep adopt`": "`splitkeep adopt`",
    "pass sk.scan(folder)": "move them out of these folders",
    "pass them as bytes (text.encode()), or name a file's column with sk.File(path, texts=[column])": (
        "name their column with --texts"
    ),
    "split= a column, or a dict from each name to its ids": "--split COLUMN or --list NAME=FILE",
    "rename= (a mapping or function, old to new)": "--rename FILE or --rename-prefix OLD NEW",
    "with rename=.": "with --rename FILE or --rename-prefix OLD NEW.",
    "list several columns to form one id": "repeat --id to form one id from several columns",
    "list several, or use content_ids": "repeat --id to join several",
    "sk.load": "`splitkeep check`",
    "sk.freeze": "`splitkeep freeze`",
}
_SETTINGS = (
    "id|group|group_pattern|stratify|bins|label_separator|content|ratios|salt|test|on_conflict|rename|"
    "lookalikes|append|amend|row_numbers|reread|split|rest|ids|groups|base|data|unknown|revision|"
    "encoding|separator|sheet|header_row|format"
)
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_VALUE = rf"{_QUOTED}|[\[({{](?:{_QUOTED}|[^'\"\])}}])*[\])}}]|True|False|None|-?\d+(?:\.\d+)?"
# Quoted text is the user's own, such as the id 'split=7/a.png', and is matched only to be passed over.
_MENTION = (
    rf"(?<!\w){_QUOTED}"
    rf"|(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})"
    rf"|groups=\{{(?P<column>{_QUOTED}): \[\.\.\.\]\}}"
    rf"|(?P<file>sk\.File\(path, )?\b(?P<setting>{_SETTINGS})=(?P<value>{_VALUE})?(?(file)\))"
)


def in_flags(message: str) -> str:
    """
    >>> in_flags("'append=True' is new. Pass append=True, or on_conflict='exclude'.")
    "'append=True' is new. Pass --append, or --on-conflict exclude."
    """
    return re.sub(_MENTION, _reworded, message)


def _reworded(mention: re.Match[str]) -> str:
    if mention["phrase"]:
        return _PHRASES[mention["phrase"]]
    if mention["column"]:
        return _flag("groups-of", literal_eval(mention["column"]))
    if not mention["setting"]:
        return mention[0]
    name = mention["setting"].replace("_", "-")
    if mention["value"] is None:
        return f"--{name}"
    with suppress(ValueError, SyntaxError):  # a long value is shown cut short
        return _flag(name, literal_eval(mention["value"]))
    return f"--{name} {mention['value']}"


def _flag(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if value in (None, []):
        return f"--{name} (none)"
    if isinstance(value, list):
        return " ".join(_flag(name, item) for item in value)
    if isinstance(value, dict):
        value = tuple(f"{split}={share}" for split, share in value.items())
    return f"--{name} {shlex.quote(','.join(map(str, value)) if isinstance(value, tuple) else str(value))}"
