"""watches.yaml and the flags, as people write them."""

import argparse
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_operator.base.durations import format_duration, parse_duration
from ansible_operator.base.errors import FatalError
from ansible_operator.config.flags import add_flags, settings_from
from ansible_operator.config.watches import Gauge, SearchPaths, load_watches
from ansible_operator.controller.field_gauges import FieldGauges
from ansible_operator.runner.options import RunOptions

HEAD = "- group: example.com\n  version: v1\n  kind: Thing\n"
GOOD = f"{HEAD}  role: thing\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "roles/thing").mkdir(parents=True)
    (tmp_path / "play.yml").touch()

    def load(text, roles=(), collections=(), **environ):
        (tmp_path / "watches.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_watches(tmp_path / "watches.yaml", SearchPaths(tmp_path, roles, collections), environ)

    return load


def settings(*flags):
    parser = argparse.ArgumentParser()
    add_flags(parser, watches_file=Path("watches.yaml"), reconcile_period="10h")
    return settings_from(parser.parse_args(flags), Path())


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("\n", "\r\n"),
        b"\xef\xbb\xbf" + GOOD.encode(),
        GOOD.encode("utf-16"),
        f"---\n# comment\n{GOOD}---\n",
        GOOD.replace("kind", "KIND").replace("role", "Role"),
        f"{GOOD}  vars:\n  finalizer:\n  reconcilePeriod: 0\n  manageStatus: yes\n",
        '[{"group": "example.com", "version": "v1", "kind": "Thing", "role": "thing"}]',
    ],
    ids=["crlf", "bom", "utf-16", "documents", "any-case", "empty-values", "json"],
)
def test_every_spelling_gives_the_same_watch(load, text):
    assert load(text) == load(GOOD)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "lists no watches"),
        ("kind: Thing", ":1: expected a list of watches"),
        ("- thing", "expected keys and values, found 'thing'"),
        (f"{HEAD}\trole: thing", ":4: not valid YAML"),
        (b"- kind: \xe9", "is not UTF-8 text"),
        ("- {kind: Thing, role: thing}", "invalid GVK: version must not be empty"),
        (GOOD + GOOD, ":5: duplicate GVK: example.com/v1, Kind=Thing"),
        (HEAD, "must specify Role or Playbook"),
        (f"{HEAD}  roel: thing", "the key roel is unknown and has no effect; did you mean role?"),
        (f"{GOOD}  playbook: absent.yml", "absent.yml was not found"),
        (f"{GOOD}  finalizer: {{role: thing}}", "finalizer must have name"),
        (f"{GOOD}  finalizer: {{name: a/b}}", "finalizer: must specify Role or Playbook"),
        pytest.param(f"{GOOD}  vars: {'[' * 2000}{']' * 2000}", "beyond the limit of 100 levels", id="deep"),
        (f"{GOOD}  vars: &all {{again: *all}}", "beyond the limit of 100 levels"),
        (f"{GOOD}  taskTimeout: 60", "taskTimeout: '60' is not a duration"),
        (f"{GOOD}  taskRetries: -1", "taskRetries: it should be greater than or equal to 0, not -1"),
        (
            f"{GOOD}  selector: {{matchExpressions: [{{key: a, operator: Is}}]}}",
            "matchExpressions.0.operator",
        ),
    ],
)
def test_a_mistake_is_one_line_with_its_place(load, text, words):
    with pytest.raises(FatalError) as raised:
        load(text)
    assert words in str(raised.value)
    assert "\n" not in str(raised.value)


def test_variables_are_filled_in_and_unknown_keys_reported(load):
    [watch], warnings = load(
        f"{GOOD}  vars: {{a: $ONE, b: '${{ONE}}', c: '$UNSET', d: 2026-01-02}}\n  odd: 1", ONE="x"
    )
    assert watch.vars == {"a": "x", "b": "x", "c": "${UNSET}", "d": "2026-01-02"}
    assert "the key odd is unknown" in warnings[0]


def test_roles_are_sought_in_upstream_s_order(load, tmp_path):
    places = ["collections/ansible_collections/a/b/roles/c", "path/a.b.c", "path/roles/a.b.c", "roles/a.b.c"]
    for place in reversed(places):
        (tmp_path / place).mkdir(parents=True)
        [watch], _ = load(f"{HEAD}  role: a.b.c", [tmp_path / "path"], [tmp_path / "collections"])
        assert watch.role == str(tmp_path / place)


def test_an_annotation_beats_the_watch_which_beats_the_flag(load):
    flags = settings("--task-timeout=1s", "--run-timeout", "2s", "--task-retries=3")
    [watch], _ = load(f"{GOOD}  taskTimeout: 10s\n  runTimeout: 0")

    def chosen(**annotations):
        notes = {f"ansible.sdk.operatorframework.io/{k.replace('_', '-')}": v for k, v in annotations.items()}
        options = RunOptions.of({"metadata": {"annotations": notes}}, watch, flags)
        return options.task_timeout, options.run_timeout, options.task_retries, options.reconcile_period

    assert chosen() == (10, 0, 3, 36000)
    assert chosen(task_timeout="0", run_timeout="1m", task_retries="0", reconcile_period="0") == (0, 60, 0, 0)


def test_flags_take_go_s_forms():
    given = settings(
        *("--metrics-addr", "[::1]:80", "--enable-leader-election", "--leader-election-id=a"),
        *("--inject-owner-ref=false", "--reconcile-period=1s", "--reconcile-period=1.5h"),
        *("--health-probe-bind-address=0", "--enable-http2", "--leader-elect-resource-lock=leases"),
        "--ansible-args='--tags \"a b\"'",
    )
    assert (given.metrics_bind_address, given.health_probe_bind_address) == (("::1", 80), None)
    assert (given.leader_elect, given.inject_owner_ref, given.reconcile_period) == (True, False, 5400)
    assert given.ansible_args == ["--tags", "a b"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--metrics-addr=:1", "--metrics-bind-address=:1"],
        ["--leader-elect=false", "--enable-leader-election=false"],
        ["--metrics-require-rbac"],
        ["--leader-elect-renew-deadline=1m"],
    ],
)
def test_flags_that_contradict_are_refused(flags):
    with pytest.raises(FatalError, match=flags[0].partition("=")[0]):
        settings(*flags)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h30m", 5400), (".5h", 1800), ("250ms", 0.25), ("0", 0)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "5", "1d", "5mm", "-1s", "1 s", "s", "1s\n", "9" * 400 + "h"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


@given(st.integers(0, 10**10))
def test_a_duration_reads_back_as_it_was_written(milliseconds):
    assert parse_duration(format_duration(milliseconds / 1000)) == pytest.approx(milliseconds / 1000)


def test_a_gauge_shows_numbers_and_times_and_passes_over_the_rest():
    gauges = [Gauge(name=name, field=f"status.{name}", labels={"team": "spec.team"}) for name in "abcde"]
    status = {"a": 7, "b": "1970-01-01T00:01:00Z", "c": "soon", "d": {"nested": 1}}
    shown = FieldGauges()
    shown.show("key", gauges, {"metadata": {"name": "w"}, "spec": {"team": 5}, "status": status})
    labels = {"team": "5", "namespace": "", "name": "w"}
    assert [sample[:3] for family in shown.collect() for sample in family.samples] == [
        ("a", labels, 7),
        ("b", labels, 60),
    ]
    shown.drop("key")
    assert list(shown.collect()) == []


@pytest.mark.parametrize("value", ["*Tr0ub4dor", "!Tr0ub4dor", "!a!Tr0ub4dor", "!!int Tr0ub4dor"])
def test_a_yaml_error_repeats_no_value(load, value):
    with pytest.raises(FatalError, match="not valid YAML") as raised:
        load(f"{GOOD}  vars:\n    password: {value}\n")
    assert "Tr0ub4dor" not in str(raised.value)
