import numpy as np
import pytest

from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hashing import mix
from splitkeep._core.classes import Classes, read_classes
from splitkeep._core.placing import Demands, Goal, place
from splitkeep._core.ratios import weights_of


@pytest.fixture(scope="session")
def first_placing():
    """Each row's split, by name, with no manifest: quick enough to try hundreds of salts."""

    def placed(groups, labels=None, salt=0, ratios=None, sizes=None, floor=0):
        weights = weights_of(ratios or {"train": 0.8, "val": 0.1, "test": 0.1})
        classes = Classes.single(len(groups))
        if labels is not None:
            classes = read_classes([as_column(labels, "stratify")], {}, None)
        names = (*weights, *(sizes or ()))
        none_held = np.zeros((len(classes), len(names)), np.int64)
        demands = None
        if sizes or floor:
            demands = Demands(sizes or {}, floor, floor > 0, len(names), none_held[0], none_held)
        goal = Goal(names, weights, none_held[0], none_held, salt=salt, is_first=True, demands=demands)
        draws = mix(mix(groups.astype(np.uint64) + np.uint64(1)) + np.uint64(salt))
        return np.array(goal.names)[place(goal, groups, draws, classes)]

    return placed
