"""Which splits are folds."""

import re
from collections.abc import Collection

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import few

_FOLD_NAME = re.compile(r"(?i)(?P<word>fold[ _-]?)?(?P<number>[0-9]+)")


def numbered_folds(names: Collection[str]) -> dict[int, str]:
    """The folds among some splits, by the number in their names: `fold1`, `Fold 1` or `1`."""
    matches = [match for name in names if (match := _FOLD_NAME.fullmatch(name))]
    # Beside `train` or `fold1`, a bare number names a hold-out, such as a year.
    if "train" in names or any(match["word"] for match in matches):
        matches = [match for match in matches if match["word"]]
    folds = dict(sorted((int(match["number"]), match.string) for match in matches))
    if len(folds) < len(matches):
        raise SplitkeepError(f"Two of the folds {few(names)} have one number. Spell each in one way.")
    return folds
