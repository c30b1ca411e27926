"""A real Apache Kafka for the tests, and the means to act as its users do."""

import asyncio
import os
import secrets
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import orjson
import pytest
from aiokafka import AIOKafkaProducer
from joserfc.jwk import ECKey

from facetstream.streams.broker import VERSION, LocalBroker, fetch_jars, free_port
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics

PASSWORD = "tr0ub4dor-and-3"
# The optimising compiler costs a short-lived broker more than it saves.
QUICK_JAVA = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
START = 1_750_000_000_000


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """`address` is plain. `secured` has the addresses that want TLS or SASL, and `keys` the certificates.

    A login at BRIEF lasts a second, and takes a password or a token that `issuer` signed. The user `limited`
    has only the rights that a test grants.
    KAFKA_VERSION=3.9.1 runs the tests on that version.
    """
    folder, version = tmp_path_factory.mktemp("broker"), os.environ.get("KAFKA_VERSION", VERSION)
    javac = ["java", *QUICK_JAVA, "-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", folder]
    policy = Path(__file__).with_name("ManagedPolicy.java")
    subprocess.run(
        [*javac, "-cp", ":".join(map(str, fetch_jars(version).glob("kafka-*"))), policy], check=True
    )
    _make_certificates(folder)
    protocols = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "BRIEF": "SASL_SSL"}
    secured = {name: f"127.0.0.1:{free_port()}" for name in protocols}
    modules = "org.apache.kafka.common.security"
    scram = f"{modules}.scram.ScramLoginModule required;"
    plain = f'{modules}.plain.PlainLoginModule required user_shop="{PASSWORD}" user_limited="{PASSWORD}";'
    oauth, tokens = f"{modules}.oauthbearer.OAuthBearer", "listener.name.brief.oauthbearer"
    issuer, signers = ECKey.generate_key(auto_kid=True), folder / "signers.json"
    signers.write_bytes(orjson.dumps({"keys": [issuer.as_dict(private=False)]}))
    allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={signers.as_uri()}"
    properties = {
        "listeners": ",".join(f"{name}://{address}" for name, address in secured.items()),
        "listener.security.protocol.map": ",".join(
            f"{name}:{protocol}"
            for name, protocol in (
                protocols | dict.fromkeys(["PLAINTEXT", "CONTROLLER"], "PLAINTEXT")
            ).items()
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl.plain.sasl.jaas.config": plain,
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.brief.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
        "listener.name.brief.plain.sasl.jaas.config": plain,
        "listener.name.brief.plain.connections.max.reauth.ms": 1000,
        f"{tokens}.connections.max.reauth.ms": 1000,
        f"{tokens}.sasl.jaas.config": f"{oauth}LoginModule required unsecuredLoginStringClaim_sub=x;",
        f"{tokens}.sasl.server.callback.handler.class": f"{oauth}ValidatorCallbackHandler",
        "sasl.oauthbearer.jwks.endpoint.url": signers.as_uri(),
        "sasl.oauthbearer.expected.audience": "kafka",
        "sasl.oauthbearer.expected.issuer": "tests",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:shop;User:CN=client",
        "log.cleaner.backoff.ms": 1000,
        "create.topic.policy.class.name": "ManagedPolicy",
        "producer.id.expiration.check.interval.ms": 200,
    }
    local = LocalBroker(folder, properties=properties, java_options=[*QUICK_JAVA, allowed], version=version)
    local.format(*(f"--add-scram=SCRAM-SHA-{bits}=[name=shop,password={PASSWORD}]" for bits in (256, 512)))
    local.secured, local.keys, local.issuer = secured, folder, issuer
    with local:
        yield local


def _make_certificates(folder):
    def certify(name, *options):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", f"/CN={name}"]
        new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        subprocess.run([*new, *files, *options], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify("ca", "-nodes", "-addext", "keyUsage=keyCertSign")
    certify("broker", "-nodes", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify("client", "-passout", f"pass:{PASSWORD}", *signed)
    certify("stranger", "-nodes")
    (folder / "broker.pem").write_text(
        (folder / "broker.key").read_text() + (folder / "broker.crt").read_text()
    )


@pytest.fixture
def cluster(broker):
    """With a prefix of its own."""
    return Cluster(broker.address, f"t{secrets.token_hex(4)}")


def eventually(condition, seconds=90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


@contextmanager
def json_server(answer):
    """The URL of a local server. `answer` gets the request and its body, and gives a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, content = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(orjson.dumps(content))

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def administer(cluster, act):
    async def acting():
        async with open_topics(cluster) as topics:
            return await act(topics)

    return run(acting())


def view(session_id, number, **fields):
    """A message: its key and its value."""
    event = {"event_id": f"e{number}", "session_id": session_id, "timestamp": START + number, "type": "view"}
    return session_id.encode(), orjson.dumps(event | {"item_id": f"p{number}"} | fields)


def produce(cluster, messages, topic=None, partition=None, **options):
    """As a shop's own producer would."""
    if topic is None:
        administer(cluster, lambda topics: topics.ensure(cluster.events))

    async def producing():
        async with AIOKafkaProducer(**cluster.options, enable_idempotence=True, **options) as producer:
            sent = [
                await producer.send(topic or cluster.events, value, key, partition) for key, value in messages
            ]
            await asyncio.gather(*sent)

    run(producing())


def produce_batch(cluster, values, codec, partition=0):
    """As one batch on the events topic, however large it is before compression."""

    async def producing():
        async with AIOKafkaProducer(
            **cluster.options, compression_type=codec, max_batch_size=1 << 30
        ) as producer:
            batch = producer.create_batch()
            for value in values:
                batch.append(key=b"a", value=value, timestamp=None)
            await (await producer.send_batch(batch, cluster.events, partition=partition))

    run(producing())


def records(cluster, topic, at_least=0):
    """All that the topic holds, once that is at least so many."""

    async def reading():
        async with asyncio.timeout(90):
            async with open_topics(cluster) as topics:
                while not await topics.describe(topic):
                    await asyncio.sleep(0.05)
            async with open_reader(cluster, topic, wait_ms=20) as reader:
                found = []
                while True:
                    found += [record async for batch in reader.until_end() for record in batch]
                    if len(found) >= at_least:
                        return found
                    await asyncio.sleep(0.05)

    return run(reading())


def answers(cluster, at_least=0):
    """By session, in order."""
    by_session = defaultdict(list)
    for record in records(cluster, cluster.recommendations, at_least):
        by_session[record.key.decode()].append(orjson.loads(record.value))
    return by_session


def sequences(cluster, at_least=0):
    return {id: [one["sequence"] for one in all] for id, all in answers(cluster, at_least).items()}


def dead_letters(cluster, at_least=0):
    return [orjson.loads(record.value) for record in records(cluster, cluster.dead_letters, at_least)]
