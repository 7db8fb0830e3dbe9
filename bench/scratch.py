"""The folder, the environment and the shell that a benchmark runs in."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def shell(command: str) -> str:
    done = subprocess.run(["bash", "-ec", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout + done.stderr


@contextmanager
def scratch_folder(**variables: str) -> Iterator[None]:
    """Works in an empty folder with a store of its own, and with rankfit and the testbed on the PATH."""
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        os.environ["PATH"] = f"{ROOT}/build/bin:{ROOT}/tests/testbed:{os.environ['PATH']}"
        os.environ.update(TESTBED_STATE=f"{work}/state", RANKFIT_STORE=f"{work}/store", **variables)
        os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        yield
