import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def answers():
    """Three items on one trait and a pain score, each asked twice of 40 people."""
    rng = np.random.default_rng(5)
    trait, pain = rng.normal(size=40), rng.uniform(0, 10, 40)
    data = {"id": range(101, 141), "sex": rng.choice(["f", "m"], 40)}
    for when in ("t1", "t2"):
        for item in (1, 2, 3):
            data[f"mood{item}_{when}"] = np.clip(np.round(3 + trait + rng.normal(0, 0.4, 40)), 1, 5)
        data[f"pain_{when}"] = (pain + rng.normal(0, 0.3, 40)).round(1)
    return pd.DataFrame(data)


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """`retest open` in a new folder, with temporary files of its own. It is stopped as by Ctrl-C."""

    @contextmanager
    def serve(*arguments, folder=None):
        folder, temporary = folder or tmp_path_factory.mktemp("folder"), tmp_path_factory.mktemp("temporary")
        process = subprocess.Popen(
            [sys.executable, "-m", "retest", "open", "--no-browser", *arguments],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(temporary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        server = SimpleNamespace(
            address=process.stdout.readline().strip(), folder=folder, temporary=temporary
        )
        try:
            yield server
        finally:
            process.send_signal(signal.SIGINT)
            server.log = "".join(process.communicate(timeout=30))
            server.status = process.returncode

    return serve
