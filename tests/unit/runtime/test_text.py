"""The pure functions that read or hide text."""

import base64
import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from ansible_operator.apply.manifests import drop_path, undeclared_paths
from ansible_operator.kube.credentials import _proxy_for
from ansible_operator.kube.objects import Kind
from ansible_operator.kube.selectors import Selector
from ansible_operator.plugins.supervision.oom import OomWitness
from ansible_operator.plugins.supervision.patience import declared_wait
from ansible_operator.proxy.paths import parse_path
from ansible_operator.runner import artifacts
from ansible_operator.runner.variables import snake_case
from ansible_operator.telemetry.redaction import MASK, Redactor

THINGS = Kind("example.com/v1", "Thing", "things", namespaced=True, watchable=True, has_status=True)
words = st.text("abc019-.", min_size=1, max_size=4)


@pytest.mark.parametrize(
    ("key", "variable"),
    [
        ("replicaCount", "replica_count"),
        ("already_snake", "already_snake"),
        ("podIPs", "pod_ips"),
        ("URLPrefix", "url_prefix"),
        ("MAX_SIZE", "_max_size"),
        ("h2c1", "h_2_c1"),
        ("größeMax", "größe_max"),
        ("", ""),
    ],
)
def test_snake_case(key, variable):
    assert snake_case(key) == variable


def test_snake_case_gives_every_name_recorded_from_upstream(shared):
    table = (shared / "upstream/runtime.md").read_text().partition("| Key† |")[2].partition("\n\n")[0]
    pairs = re.findall(r"`([^`]+)` \| `([^`]+)`", table)
    assert len(pairs) == 30
    assert [(key, snake_case(key)) for key, _ in pairs] == pairs


@given(st.text(max_size=12))
def test_snake_case_takes_any_key_and_loses_no_letter(key):
    def letters(text):
        return re.sub(r"[ _-]", "", text).lower().replace("ς", "\u03c3")

    assert letters(snake_case(key)) == letters(key)


@given(st.text(min_size=8, max_size=40).filter(lambda text: len(text.strip()) >= 8))
def test_a_secret_is_hidden_however_it_is_quoted(value):
    encoded = base64.b64encode(value.encode()).decode()
    redactor = Redactor()
    redactor.learn_secret({"data": {"password": encoded}})
    for quoted in (value, encoded, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value)):
        assert redactor.text(f"\u2039{quoted}\u203a") == f"\u2039{MASK}\u203a"


def test_redaction_leaves_a_message_readable():
    redactor = Redactor()
    redactor.learn_secret({"stringData": {"host": "db.example", "port": "5432", "password": "root"}})
    assert (
        redactor.text("db.example:5432 refused root in chroot") == f"db.example:5432 refused {MASK} in chroot"
    )


@given(st.dictionaries(words, words, max_size=3), st.dictionaries(words, words, max_size=3))
def test_a_selector_reads_back_and_matches_supersets_only(wanted, labels):
    selector = Selector.of(wanted)
    assert Selector.parse_equalities(str(selector)) == selector
    assert selector.matches(labels) == (wanted.items() <= labels.items())
    assert selector.matches(labels | wanted)


@pytest.mark.parametrize(
    ("operator", "answers"),
    [("In", "yes no no"), ("NotIn", "no yes yes"), ("Exists", "yes yes no"), ("DoesNotExist", "no no yes")],
)
def test_selector_operators(operator, answers):
    selector = Selector.of({}, [("a", operator, frozenset("1"))])
    assert [selector.matches(each) for each in ({"a": "1"}, {"a": "2"}, {})] == [
        w == "yes" for w in answers.split()
    ]
    assert (Selector.parse_equalities(str(selector)) is None) == (operator != "In")


label_words = st.from_regex(r"[a-z0-9]([a-z.-]{0,2}[a-z0-9])?|in|notin", fullmatch=True)
expressions = st.one_of(
    st.tuples(label_words, st.sampled_from(["In", "NotIn"]), st.frozensets(label_words, min_size=1)),
    st.tuples(label_words, st.sampled_from(["Exists", "DoesNotExist"]), st.just(frozenset())),
)


@given(st.frozensets(expressions, max_size=4))
def test_any_selector_reads_back(parts):
    assert Selector.parse(str(Selector(parts))) == Selector(parts)


@pytest.mark.parametrize("text", ["a,", "a=b=c", "a in b", "a in (b", "a: b", "a>1", "-a", "a=b-", "a/b/c"])
def test_a_malformed_selector_is_refused(text):
    with pytest.raises(ValueError, match=r"is none of|cannot be the"):
        Selector.parse(text)


@given(words, words)
def test_a_path_reads_back(namespace, name):
    assert parse_path(f"{THINGS.key(namespace, name).path}/status") == (
        THINGS[0],
        namespace,
        "things",
        name,
        "status",
    )


def test_paths_of_namespaces_and_discovery():
    assert parse_path("/api/v1/namespaces/a/status") == ("v1", "", "namespaces", "a", "status")
    assert [parse_path(path) for path in ("/version", "/api/v1", "/apis/apps/v1/")] == [None] * 3


@given(st.text(st.characters(codec="ascii", min_codepoint=32, max_codepoint=126), max_size=8), words)
def test_an_unknown_field_is_found_whatever_its_item_is_called(name, field):
    manifest = {"spec": {"items": [{"name": f"{name}x", field: 1}, {"name": name, field: 1}]}}
    path = f".spec.items[name={json.dumps(name)}].{field}"
    refusal = (
        f"failed to create typed patch object (a/b; apps/v1, Kind=X): {path}: field not declared in schema"
    )
    assert undeclared_paths(refusal) == [path]
    assert drop_path(manifest, path)
    assert manifest == {"spec": {"items": [{"name": f"{name}x", field: 1}, {"name": name}]}}


@pytest.mark.parametrize(
    ("action", "arguments", "seconds"),
    [
        ("k8s", {}, 0),
        ("kubernetes.core.k8s", {"wait": "yes"}, 300),
        ("k8s", {"wait": True, "wait_timeout": "900"}, 900),
        ("helm", {"timeout": "20m"}, 1200),
        ("k8s_drain", {"delete_options": {"wait_timeout": 7}}, 7),
        ("wait_for", {"delay": 5}, 305),
        ("ansible.builtin.pause", {"minutes": 2}, 120),
        ("uri", {"timeout": "nan"}, 0),
        ("uri", {"timeout": ["odd"]}, 0),
    ],
)
def test_declared_waits(action, arguments, seconds):
    assert declared_wait(action, arguments) == seconds


@pytest.mark.parametrize(
    ("file", "verdict"),
    [
        ("sys/fs/cgroup/memory.events", "killer did it"),
        ("sys/fs/cgroup/memory/pod/memory.oom_control", "killer did it"),
        ("proc/vmstat", "killer probably did it"),
    ],
)
def test_an_oom_kill_is_told_from_the_kernel_s_count(tmp_path, file, verdict):
    """The kernel's files are simulated."""
    assert "likely causes" in OomWitness(tmp_path).account()
    for name, text in {"proc/self/cgroup": "4:memory:/pod\n0::/pod\n", file: "oom 9\noom_kill 1\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    witness = OomWitness(tmp_path)
    (tmp_path / file).write_text("oom 9\noom_kill 2\n")
    assert verdict in witness.account()
    assert "did not do it" in witness.account()


def test_artifacts_of_all_resources_share_one_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(artifacts, "MOST_BYTES", 350_000)
    store = artifacts.Artifacts(tmp_path)
    for number in range(10):
        store.store(THINGS.key("space", f"thing-{number}"), "1", {"stdout": "x" * 100_000}, keep=0)
    kept = sorted(path.name for path in tmp_path.glob("example.com/v1/Thing/space/*"))
    assert kept == ["thing-7", "thing-8", "thing-9"]


def test_no_proxy_may_hold_address_ranges(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.invalid")
    monkeypatch.setenv("no_proxy", ".svc, 192.0.2.0/24")
    servers = ("192.0.2.1", "kubernetes.default.svc", "127.0.0.1", "198.51.100.1")
    assert [_proxy_for(URL(f"https://{host}"), None) for host in servers] == [None] * 3 + [
        "http://proxy.invalid"
    ]
