"""A run in a process of its own, so that cancelling stops it at once."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from retest import stages
from retest.errors import RefusalError
from retest.render.formats import render_file
from retest.study.sources import Sources

# The report comes first, so that it can be read while the others are written.
DOWNLOADS = {"html": "Web page", "docx": "Word", "xlsx": "Excel", "json": "results.json"}


class Job:
    """`files` are the reports by their ending, in memory."""

    def __init__(self, sources: Sources) -> None:
        self.step, self.refusal = "Starting", ""
        self.files: dict[str, bytes] = {}
        self.has_own_templates = bool(sources.templates)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._listen, args=[sources], daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return not self.refusal and "html" not in self.files

    def _listen(self, sources: Sources) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process as child:
            assert child.stdin
            assert child.stdout
            pickle.dump(sources, child.stdin)
            child.stdin.close()
            while True:
                kind, content = pickle.load(child.stdout)
                if kind in DOWNLOADS:
                    self.files[kind] = content
                else:
                    setattr(self, kind, content)
        if len(self.files) < len(DOWNLOADS):
            self.refusal = self.refusal or "The run stopped before its end. The memory may have run out."

    def file(self, ending: str) -> bytes:
        if ending not in self.files:
            self._listener.join()
        if ending not in self.files:
            raise RefusalError(self.refusal)
        return self.files[ending]

    def cancel(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.poll() is None:
            with suppress(OSError):  # With the process that reads an SPSS file.
                os.killpg(self._process.pid, signal.SIGKILL)
        self._listener.join()


def _run() -> None:
    def send(kind: str, content: str | bytes) -> None:
        pickle.dump((kind, content), sys.stdout.buffer)
        sys.stdout.buffer.flush()

    sources: Sources = pickle.load(sys.stdin.buffer)
    try:
        report = stages.analyse(sources, progress=lambda step: send("step", step))
        send("step", "Writing the report")
        for ending in DOWNLOADS:
            send(ending, render_file(report, ending, sources.templates))
    except RefusalError as refusal:
        send("refusal", str(refusal))
    except Exception as error:
        send("refusal", f"retest stopped on a fault of its own ({type(error).__name__}: {error}).")


if __name__ == "__main__":
    _run()
