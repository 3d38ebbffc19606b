import traceback

import pytest

import splitkeep as sk


@pytest.fixture(scope="session")
def first_error():
    """The message that reading a loader raises. A worker left to the garbage collector takes 5 s."""

    def read(batches):
        with pytest.raises(sk.SplitkeepError) as raised:
            list(batches)
        traceback.clear_frames(raised.tb)
        return str(raised.value)

    return read
