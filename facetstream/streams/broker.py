"""A real Apache Kafka on this machine's loopback, run from its Maven Central jars."""

import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from facetstream.schemas.errors import UserError

VERSION = "4.4.0"
_CLUSTER_ID = "ZmFjZXRzdHJlYW0tZGV2IQ"
_START_SECONDS = 120
_API_VERSIONS_REQUEST = struct.pack(">ihhih", 10, 18, 0, 0, 0)


def fetch_jars(version: str = VERSION) -> Path:
    """The folder of Kafka's jars, downloaded by Maven the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "facetstream"
    jars = cache / f"kafka-{version}"
    if jars.is_dir():
        return jars
    maven = _program("mvn", "Maven")
    print(f"Downloading Apache Kafka {version} into {jars}", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as draft:
        artifacts = [("org.apache.kafka", "kafka_2.13", version), ("org.slf4j", "slf4j-simple", "1.7.36")]
        listed = "".join(f"<dependency>{_coordinates(*artifact)}</dependency>" for artifact in artifacts)
        Path(draft, "pom.xml").write_text(
            f"<project><modelVersion>4.0.0</modelVersion>{_coordinates('facetstream', 'kafka', '0')}"
            f"<dependencies>{listed}</dependencies></project>"
        )
        copy = [maven, "--quiet", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        _run(copy, "Maven could not download Kafka", draft)
        if not jars.is_dir():
            Path(draft, "jars").rename(jars)
    return jars


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class LocalBroker:
    """One node that is broker and controller. Its data and log lie in `folder`, and outlive a restart."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        node: int = 0,
        controllers: Sequence[int] = (),
        properties: Mapping[str, object] = {},
        java_options: Sequence[str] = (),
        version: str = VERSION,
    ) -> None:
        """For a cluster, give each node its number and the same list of ports for all the controllers.

        Java classes in `folder` can be named as plug-ins.
        """
        self.folder, self.port = folder.resolve(), port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        self._java = [_program("java", "Java 17 or newer"), "-Xmx1g", *java_options]
        self._java += [f"-Djava.io.tmpdir={self.folder}"]
        self._java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        self._java += ["-cp", f"{fetch_jars(version)}/*:{self.folder}"]
        controllers = controllers or [free_port()]
        copies = len(controllers)
        settings = {
            "node.id": node,
            "process.roles": "broker,controller",
            "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in enumerate(controllers)),
            "controller.listener.names": "CONTROLLER",
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "default.replication.factor": copies,
            "min.insync.replicas": copies // 2 + 1,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": copies,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": copies,
            "transaction.state.log.min.isr": 1,
            **properties,
        }
        listeners = [f"PLAINTEXT://{self.address}", f"CONTROLLER://127.0.0.1:{controllers[node]}"]
        settings["listeners"] = ",".join(filter(None, [*listeners, str(properties.get("listeners", ""))]))
        self.folder.mkdir(parents=True, exist_ok=True)
        self._settings = self.folder / "server.properties"
        self._settings.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def format(self, *options: str) -> None:
        storage = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", str(self._settings)]
        _run([*self._java, *storage, *options], "Kafka could not prepare its folder")

    def launch(self) -> None:
        """Start without waiting, as the nodes of a cluster must."""
        if self._is_listening():
            raise UserError(f"Port {self.port} is in use. Stop what listens there, or choose another.")
        if not (self.folder / "data" / "meta.properties").exists():
            self.format()
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self._java, "kafka.Kafka", self._settings], stdout=log, stderr=log
            )

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            if not self.process or self.process.poll() is not None or time.monotonic() > deadline:
                ending = (self.folder / "log").read_text(errors="replace")[-2000:]
                raise UserError(f"Kafka did not start. Its log ends:\n{ending}")
            time.sleep(0.1)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _answers(self) -> bool:
        """Kafka opens its port some seconds before it serves."""
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as probe:
            probe.sendall(_API_VERSIONS_REQUEST)
            return bool(probe.recv(1))
        return False

    def __enter__(self) -> Self:
        try:
            self.launch()
            self.wait_until_up()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def _coordinates(group: str, artifact: str, version: str) -> str:
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"


def _program(command: str, name: str) -> str:
    if path := shutil.which(command):
        return path
    raise UserError(f"A local broker needs {name}. Install it, so that `{command}` is on the PATH.")


def _run(command: list[str], failure: str, folder: str | None = None) -> None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"{failure}:\n{(result.stdout + result.stderr)[-2000:]}")
