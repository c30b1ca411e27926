"""Kafka 2, which needs ZooKeeper."""

import subprocess
from contextlib import suppress

from facetstream.streams.broker import LocalBroker, free_port
from facetstream.streams.cluster import Cluster, Unreachable, run


class ZooKeeperBroker(LocalBroker):
    """A single broker. Its ZooKeeper outlives `kill`, until `stop`."""

    def __init__(self, folder, **options):
        port = free_port()
        super().__init__(folder, **options)
        lines = self._settings.read_text().splitlines()
        kept = [
            line for line in lines if not line.startswith(("node.", "process.", "controller.", "listeners"))
        ]
        own = ["broker.id=0", f"listeners=PLAINTEXT://{self.address}", f"zookeeper.connect=127.0.0.1:{port}"]
        # A killed broker can return only once its session has ended.
        self._settings.write_text("\n".join([*kept, *own, "zookeeper.session.timeout.ms=2000"]))
        settings = self.folder / "zookeeper.properties"
        settings.write_text(
            f"dataDir={self.folder}/zookeeper\nclientPort={port}\nclientPortAddress=127.0.0.1\n"
            "tickTime=200\nadmin.enableServer=false\n"
        )
        with (self.folder / "zookeeper.log").open("ab") as log:
            server = [*self._java, "org.apache.zookeeper.server.ZooKeeperServerMain", settings]
            self._zookeeper = subprocess.Popen(server, stdout=log, stderr=log)

    def format(self, *_):
        """Only KRaft needs that."""

    def _answers(self):
        """It answers before its controller has told it of the cluster."""
        with suppress(Unreachable):
            run(Cluster(self.address).reach())
            return True
        return False

    def stop(self):
        self.kill()
        self._zookeeper.kill()
        self._zookeeper.wait()
