"""Tokens, expiring logins, renewed certificates and rights."""

import os
import shutil
import time
from base64 import b64encode, urlsafe_b64decode
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from aiokafka.protocol.admin import CreateAclsRequest
from joserfc import jwt
from joserfc.jwk import ECKey
from pydantic import ValidationError

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.streams import aiokafka_internals
from facetstream.streams.cluster import Cluster, Unreachable, run
from tests.kafka import PASSWORD, administer, eventually, json_server, produce, sequences, view


@pytest.fixture
def oauth(broker):
    """A token endpoint, and the settings that use it. Change `status`, `key` or `seconds` at will."""
    state = SimpleNamespace(status=200, key=broker.issuer, seconds=600, forms=[])

    def answer(request, body):
        if request.headers["Authorization"] != f"Basic {b64encode(f'shop:{PASSWORD}'.encode()).decode()}":
            return 401, {"error": "invalid_client"}
        state.forms.append(parse_qs(body.decode()))
        now = int(time.time())
        claims = {
            "sub": "shop",
            "iss": "tests",
            "aud": "kafka",
            "iat": now,
            "exp": now + 600,
            "jti": str(len(state.forms)),
        }
        token = jwt.encode({"alg": "ES256", "kid": broker.issuer.kid}, claims, state.key)
        return state.status, {"access_token": token, "expires_in": state.seconds}

    with json_server(answer) as url:
        state.settings = {"ca_file": broker.keys / "ca.crt", "sasl_mechanism": "OAUTHBEARER"}
        state.settings |= {"oauth_token_url": url, "username": "shop", "password": PASSWORD}
        yield state


def reach(address, **settings):
    run(Cluster(address, settings=KafkaSettings(**settings)).reach())


@pytest.mark.parametrize("mechanism", ["PLAIN", "OAUTHBEARER"])
def test_logins_that_expire_cost_no_repeat_and_no_warning(broker, cluster, start, oauth, mechanism, caplog):
    oauth.seconds = 2
    settings = oauth.settings | {"oauth_scope": "kafka", "oauth_extensions": {"logicalCluster": "one"}}
    if mechanism == "PLAIN":
        settings |= {"sasl_mechanism": mechanism, "oauth_token_url": None}
    start(on=Cluster(broker.secured["BRIEF"], cluster.prefix), kafka=settings).ready()
    for number in range(10):
        produce(cluster, [view("a", number)])
        time.sleep(0.25)
    assert sequences(cluster, 10) == {"a": list(range(1, 11))}
    assert "WARNING" not in caplog.text
    if mechanism == "OAUTHBEARER":
        assert oauth.forms[:2] == [{"grant_type": ["client_credentials"], "scope": ["kafka"]}] * 2


def test_a_refused_client_or_token_is_explained(broker, oauth):
    with pytest.raises(UserError, match="status 401") as raised:
        reach(broker.secured["BRIEF"], **oauth.settings | {"password": "wr0ng"})
    assert not isinstance(raised.value, Unreachable) and "wr0ng" not in str(raised.value)
    oauth.key = ECKey.generate_key()
    with pytest.raises(UserError, match="refused the token"):
        reach(broker.secured["BRIEF"], **oauth.settings)
    oauth.status = 503
    with pytest.raises(Unreachable, match="status 503"):
        reach(broker.secured["BRIEF"], **oauth.settings)


def test_a_token_serves_until_it_expires_while_its_endpoint_is_down(oauth, monkeypatch, caplog):
    tokens = Cluster("127.0.0.1:1", settings=KafkaSettings(**oauth.settings)).options[
        "sasl_oauth_token_provider"
    ]

    def token_after(seconds):
        monkeypatch.setattr("facetstream.streams.security.time", SimpleNamespace(time=lambda: seconds))
        return run(tokens.token())

    first = token_after(0)
    assert token_after(299) == first and len(oauth.forms) == 1
    oauth.status = 503
    assert token_after(301) == token_after(599) == first
    with pytest.raises(UserError, match="503"):
        token_after(601)
    assert caplog.text.count("Cannot renew") == 1
    oauth.status = 200
    assert token_after(603) != first


def test_aws_credentials_sign_a_token_for_msk(broker, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG":
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    settings = {"sasl_mechanism": "OAUTHBEARER", "aws_region": "eu-west-1", "ca_file": broker.keys / "ca.crt"}
    with pytest.raises(Unreachable, match="AWS's credentials"):
        reach(broker.secured["BRIEF"], **settings)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    options = Cluster("127.0.0.1:1", settings=KafkaSettings(**settings | {"ca_file": None})).options
    query = parse_qs(
        urlsplit(urlsafe_b64decode(run(options["sasl_oauth_token_provider"].token()) + "==").decode()).query
    )
    assert options["security_protocol"] == "SASL_SSL"
    assert query["Action"] == ["kafka-cluster:Connect"]
    assert query["X-Amz-Credential"][0].split("/")[::2] == ["MADEUP", "eu-west-1", "aws4_request"]


@pytest.mark.parametrize(
    "changes",
    [
        {"oauth_token_url": "http://login.example/token"},
        {"oauth_token_url": "https://shop:secret@login.example/token"},
        {"oauth_token_url": None},
        {"aws_region": "eu-west-1"},
        {"sasl_mechanism": "PLAIN"},
        {"password": None},
    ],
)
def test_an_unsafe_or_incomplete_login_is_refused(changes):
    login = {"sasl_mechanism": "OAUTHBEARER", "username": "shop", "password": PASSWORD}
    settings = login | {"oauth_token_url": "https://login.example/token"}
    assert KafkaSettings(**settings)
    with pytest.raises(ValidationError):
        KafkaSettings(**settings | changes)


def test_renewed_certificates_are_used_without_a_restart(broker, cluster, start, tmp_path, caplog):
    def install(**files):
        for name, source in files.items():
            shutil.copy(broker.keys / source, tmp_path / name)

    install(ca_file="ca.crt", cert_file="stranger.crt", key_file="stranger.key")
    settings = {name: tmp_path / name for name in ("ca_file", "cert_file", "key_file")}
    secured = Cluster(broker.secured["MUTUAL"], cluster.prefix)
    running = start(on=secured, kafka=settings | {"key_password": PASSWORD})
    eventually(lambda: "TLS and SASL" in caplog.text)
    install(cert_file="client.crt", key_file="client.key")
    running.ready().stop()
    halfway = Cluster(secured.address, settings=KafkaSettings(**settings, key_password=PASSWORD))
    install(key_file="stranger.key")
    run(halfway.reach())


TOPIC, GROUP, TRANSACTIONAL_ID, PREFIXED, ALLOW = 2, 3, 5, 4, 3
RIGHTS = {
    "group": (GROUP, "{}", 3),
    "read": (TOPIC, "{}", 3),
    "write": (TOPIC, "{}", 4),
    "create": (TOPIC, "{}", 5),
    "describe configs": (TOPIC, "{}", 10),
    "source": (TOPIC, "shop-{}", 3),
    "transactions": (TRANSACTIONAL_ID, "{}", 4),
    "alter": (TOPIC, "{}-sessions-changelog", 7),
}


@pytest.mark.parametrize(
    ("also_needed", "withheld"),
    [((), None), *((("transactions", "alter"), name) for name in [None, *RIGHTS])],
    ids=str,
)
def test_the_documented_rights_are_enough_and_each_is_needed(
    broker, cluster, start, also_needed, withheld, monkeypatch
):
    source = f"shop-{cluster.prefix}"

    async def prepare(topics):
        for name in {*list(RIGHTS)[:6], *also_needed} - {withheld}:
            kind, resource, right = RIGHTS[name]
            rule = kind, resource.format(cluster.prefix), PREFIXED, "User:limited", "*", right, ALLOW
            await topics.admin._send_request(CreateAclsRequest(*rule))
        await topics.create(source, 1)
        if also_needed:
            monkeypatch.setattr(aiokafka_internals, "write_as", lambda *_: None)
            await topics.ensure_changelog(1)

    administer(cluster, prepare)
    produce(cluster, [view("a", 1)], source)
    settings = {"sasl_mechanism": "PLAIN", "username": "limited", "password": PASSWORD}
    settings |= {"ca_file": broker.keys / "ca.crt", "partitions": 2, "accept_new_partitions": True}
    running = start(on=Cluster(broker.secured["SASL"], cluster.prefix), kafka=settings, source=source)
    if withheld:
        assert "Kafka denied access" in str(running.failure())
    else:
        running.ready()
        assert sequences(cluster, 1) == {"a": [1]}
