import base64
import os
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3
import websocket

from kube_sandbox import ApiError, Client
from support.waiting import consistently, eventually


@pytest.fixture
def connect(sandbox, relay):
    return lambda token=sandbox.token: Client(relay.server, token, sandbox.credentials.certificate)


@pytest.fixture
def background(relay):
    with ThreadPoolExecutor() as pool:
        yield pool.submit
        relay.refuse_connections()


@pytest.fixture
def add(cluster, namespace):
    return lambda name: cluster.create(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}, namespace
    )


@pytest.fixture
def watch(connect, cluster, namespace, add):
    """A watch through the relay that has delivered its first event."""
    path = cluster.path("v1", "Secret", namespace=namespace)
    events = connect().watch(path, cluster.request("GET", path)["metadata"]["resourceVersion"])
    add("first")
    assert next(events)["object"]["metadata"]["name"] == "first"
    return events


def test_credentials_and_bodies_pass_through(sandbox, relay, connect, cluster, namespace):
    with pytest.raises(ApiError, match=f"is forbidden: .*serviceaccount:{namespace}:default"):
        connect(sandbox.token_for(namespace, "default")).list("v1", "Secret", namespace)
    data = {"blob": base64.b64encode(os.urandom(600_000)).decode()}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "big"}, "data": data}
    assert connect().create(secret, namespace)["data"] == data
    assert (relay.requests[-1].method, relay.requests[-1].path) == (
        "POST",
        cluster.path("v1", "Secret", "", namespace),
    )
    assert "big" in sandbox.kubectl(f"--kubeconfig={relay.kubeconfig}", "-n", namespace, "get", "secrets")


def test_an_upgraded_connection_streams_both_ways(sandbox, relay, namespace, add):
    add("first")
    stream = websocket.create_connection(
        f"{relay.server.replace('https', 'wss')}/api/v1/namespaces/{namespace}/secrets?watch=true",
        header={"Authorization": f"Bearer {sandbox.token}"},
        sslopt={"context": ssl.create_default_context(cafile=sandbox.credentials.certificate)},
        timeout=30,
    )
    assert '"first"' in stream.recv()
    stream.ping("anyone?")
    assert stream.recv_data(control_frame=True) == (websocket.ABNF.OPCODE_PONG, b"anyone?")
    stream.close()


def test_dropping_cuts_a_watch_and_lets_new_connections_in(relay, connect, watch):
    relay.drop_connections()
    with pytest.raises(urllib3.exceptions.ProtocolError):
        next(watch)
    assert connect().request("GET", "/livez") == "ok"


def test_a_black_hole_is_silent_until_healed(relay, connect, watch, add, background):
    relay.black_hole()
    add("second")
    event, answer = background(next, watch), background(connect().request, "GET", "/livez")
    consistently(lambda: not event.done() and not answer.done(), 0.5)
    relay.heal()
    assert event.result(30)["object"]["metadata"]["name"] == "second"
    assert answer.result(30) == "ok"


def test_a_stranded_watch_stays_silent_while_new_connections_work(relay, connect, watch, add, background):
    relay.strand_connections()
    relay.heal()
    add("second")
    event = background(next, watch)
    assert connect().request("GET", "/livez") == "ok"
    consistently(lambda: not event.done(), 0.5)
    relay.drop_connections()
    eventually(event.done)


def test_connections_are_refused_until_healed(relay, connect):
    relay.refuse_connections()
    with pytest.raises(ApiError, match="refused"):
        connect().request("GET", "/livez")
    relay.heal()
    assert connect().request("GET", "/livez") == "ok"


def test_only_matching_requests_fail_and_only_so_often(sandbox, relay):
    pool = urllib3.PoolManager(ca_certs=sandbox.credentials.certificate, retries=False)
    relay.fail(429, path="^/livez", times=2, retry_after=7)
    relay.fail(500, method="POST")
    answers = [
        pool.request("GET", relay.server + path) for path in ("/livez", "/version", "/livez", "/livez")
    ]
    assert [answer.status for answer in answers] == [429, 200, 429, 200]
    assert answers[0].headers["Retry-After"] == "7"
    assert [request.staged_status for request in relay.requests] == [429, None, 429, None]


def test_a_failure_without_a_count_lasts_until_healed(relay, connect):
    client = connect()
    relay.fail(503)
    for _ in range(3):
        with pytest.raises(ApiError, match="staged by the relay") as caught:
            client.request("GET", "/livez")
        assert caught.value.status == 503
    relay.heal()
    assert client.request("GET", "/livez") == "ok"


def test_a_connection_whose_watch_has_ended_is_no_longer_a_watch(sandbox, relay, namespace):
    pool = urllib3.PoolManager(ca_certs=sandbox.credentials.certificate, retries=False, timeout=5)
    watch = f"{relay.server}/api/v1/namespaces/{namespace}/secrets?watch=1&timeoutSeconds=1"
    assert pool.request("GET", watch, headers={"Authorization": f"Bearer {sandbox.token}"}).status == 200
    assert (relay.open_connections(), relay.open_connections(watches_only=True)) == (1, 0)
    relay.strand_connections(watches_only=True)
    assert pool.request("GET", f"{relay.server}/livez").status == 200
