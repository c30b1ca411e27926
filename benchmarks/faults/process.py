"""A worker process, and what it has logged."""

import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path


class WorkerProcess:
    def __init__(self, state: Path, arguments: list[str], environment: dict[str, str] | None = None):
        self.state, self.lines = state, []
        self._tripwire = state.with_suffix(".tripwire")
        script = Path(__file__).with_name("tripwires.py")
        self.process = subprocess.Popen(
            [sys.executable, "-P", script, "worker", "--state", state, *arguments],
            env={**os.environ, **(environment or {}), "TRIPWIRE": str(self._tripwire)},
            # In ours, a frozen worker would die of SIGHUP when the shell that started the run exits.
            process_group=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.append(line)

    @property
    def log(self) -> str:
        return "".join(self.lines)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    @property
    def partitions(self) -> list[int] | None:
        """Those that it last began to serve."""
        served = re.findall(r"Serving partitions \[(.*?)\]", self.log)
        return [int(number) for number in re.findall(r"\d+", served[-1])] if served else None

    def usage(self) -> tuple[float, int]:
        """Seconds of CPU, and resident bytes. Linux only."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE")

    def arm(self, step: str, how: signal.Signals):
        self._tripwire.write_text(f"{step} {how.name}")
        self.process.send_signal(signal.SIGUSR1)

    def end(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        status = self.process.wait(60)
        self._listener.join()
        self.process.stdin.close()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end(signal.SIGKILL)
