"""A plain HTTP client, and `facetstream` as a process."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from prometheus_client.parser import text_string_to_metric_families

from tests.kafka import eventually

FACETSTREAM = Path(sys.executable).with_name("facetstream")


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: dict

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, port, headers=None):
        self.port, self.url, self.headers = port, f"http://127.0.0.1:{port}", headers or {}

    def request(self, path, body=None, method=None, **headers):
        headers = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read(), dict(response.headers))

    def post(self, event, **headers):
        return self.request("/events", json.dumps(event), **headers)

    def latest(self, session_id, page=None, **headers):
        query = f"?page={page}" if page else ""
        return self.request(f"/sessions/{quote(session_id, safe='')}/recommendation{query}", **headers)

    def delete(self, kind, id):
        return self.request(f"/{kind}/{quote(id, safe='')}", method="DELETE")

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


def facetstream(*arguments, status=0):
    done = subprocess.run([FACETSTREAM, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stderr if status else done.stdout


@contextmanager
def process(log, *arguments, **environment):
    """A command with --http on a free port. Gives a client, which also has the `process`."""

    def port():
        assert running.poll() is None, log.read_text()
        return re.search(r"dashboard is at http://127.0.0.1:(\d+)", log.read_text())

    with log.open("wb") as output:
        command = [FACETSTREAM, *map(str, arguments), "--http", "127.0.0.1:0"]
        running = subprocess.Popen(command, stderr=output, env=os.environ | environment)
    try:
        client = Client(int(eventually(port)[1]))
        client.process = running
        yield client
    finally:
        running.send_signal(signal.SIGKILL)
        running.wait()
