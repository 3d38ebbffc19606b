"""`Numbering` as JSON. Witnesses stand among the digests, where a reader that lacks them passes them over."""

import re
from typing import Any

from splitkeep._manifest.format.schema import require
from splitkeep._manifest.format.validation import checked_count
from splitkeep._manifest.ledger import Numbering

_COLUMN = "column "


def to_json(numbering: Numbering) -> dict[str, Any]:
    witnesses = {
        _COLUMN + name: " ".join(f"{number}:{digest:08x}" for number, digest in digests.items())
        for name, digests in numbering.witnesses.items()
    }
    return {"rows": numbering.rows, "digests": numbering.digests | witnesses}


def from_json(stored: dict[str, Any]) -> Numbering:
    require(checked_count(stored["rows"]), "its numbering has no rows")
    digests, witnesses = {}, {}
    for name, text in stored["digests"].items():
        require(isinstance(text, str) and text, "its numbering has an empty digest")
        if name.startswith(_COLUMN):
            require(re.fullmatch(r"(-?\d{1,18}:[0-9a-f]{8}\b ?)+", text), "its numbering has a bad witness")
            pairs = (item.split(":") for item in text.split())
            witnesses[name.removeprefix(_COLUMN)] = {int(number): int(digest, 16) for number, digest in pairs}
        else:
            digests[name] = text
    require(len(set(map(tuple, witnesses.values()))) <= 1, "its numbering's columns have other witnesses")
    return Numbering(stored["rows"], digests, witnesses)
