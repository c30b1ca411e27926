"""However a command is told to end, it leaves no shopper's data in the temporary folder."""

import os
import signal
import subprocess

import pytest

from tests.web.client import FACETSTREAM


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, None], ids=["TERM", "HUP", "closed pipe"])
def test_replay_removes_its_sessions_and_its_log(model, shop, tmp_path, ending):
    command = [FACETSTREAM, "replay", "--events", shop.events, "--model", model]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    variables = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=variables, **pipes) as running:
        running.stdout.readline()  # It cannot finish while the rest is unread.
        assert len(list(tmp_path.iterdir())) == 2
        while ending and running.poll() is None:  # Also while it tidies up.
            running.send_signal(ending)
        running.stdout.close()
        assert b"Traceback" not in running.stderr.read()
    assert not list(tmp_path.iterdir()) and (not ending or running.returncode in (128 + ending, -ending))
