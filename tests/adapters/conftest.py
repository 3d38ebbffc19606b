import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from loading import adapter, adapter_named, split_of, splits  # noqa: F401

PROGRAMS = Path(__file__).parent / "programs"


class Processes:
    """Runs Python programs, alone or as ranks that meet on loopback."""

    def __init__(self, folders):
        self._folders = folders

    def run(self, program, *arguments, ranks=None, folder=None, env=(), status=0):
        folder = folder or self._folders.mktemp("run")
        shared = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", **dict(env)}
        command = [sys.executable, str(PROGRAMS / program), *map(str, arguments)]
        places = self._places(ranks) if ranks else [{}]
        logs = [folder / f"{rank}.log" for rank in range(len(places))]
        running = []
        try:
            for place, log in zip(places, logs, strict=True):
                with log.open("w") as output:
                    running.append(
                        subprocess.Popen(
                            command, cwd=folder, env=shared | place, stdout=output, stderr=output
                        )
                    )
            statuses = [process.wait(timeout=400) for process in running]
        finally:
            for process in running:
                process.kill()
        assert set(statuses) == {status}, "\n".join(log.read_text()[-4000:] for log in logs)
        return folder

    def reports(self, program, *arguments, ranks=None, **options):
        """What each rank wrote to `<rank>.json`."""
        folder = self.run(program, *arguments, ranks=ranks, **options)
        return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(ranks or 1)]

    @staticmethod
    def _places(ranks):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
        sizes = dict.fromkeys(["WORLD_SIZE", "LOCAL_WORLD_SIZE"], str(ranks))
        return [meeting | sizes | dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank)) for rank in range(ranks)]


@pytest.fixture(scope="session")
def processes(tmp_path_factory):
    return Processes(tmp_path_factory)
