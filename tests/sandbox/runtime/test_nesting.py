"""An object that is nested too deeply for Python troubles nobody but itself."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_operator.kube.nesting import MOST_LEVELS, decode, depth, too_deep
from support.widgets import API_VERSION, crd, watch

TEXT = st.text('\\"[]{}é, ')
VALUES = st.recursive(TEXT | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


def nested(levels, inner="1"):
    """As JSON text, since the test's own stack could not encode it."""
    return '{"a":' * levels + inner + "}" * levels


def levels_of(value):
    items = value.values() if isinstance(value, dict) else value
    return 1 + max(map(levels_of, items), default=0) if isinstance(value, dict | list) else 0


@given(VALUES)
def test_brackets_in_text_are_no_levels(value):
    text = json.dumps(value, ensure_ascii=False).encode()
    assert (depth(text), decode(text)) == (levels_of(value), value)


@given(VALUES, st.sampled_from([200, 990, 9000]))
def test_only_the_deep_part_is_cut(value, levels):
    text = json.dumps(value)
    deep = nested(levels, text)
    found = decode(
        f'{{"before": {text}, "spec": {{"one": {deep}, "two": [{deep}]}}, "after": {text}}}'.encode()
    )
    assert found["before"] == found["after"] == value
    assert too_deep(found).startswith("spec.one: is nested beyond the limit of 100 levels")


def test_the_limit_is_exact_and_broken_text_is_still_refused():
    assert not too_deep(json.loads(nested(MOST_LEVELS)))
    assert too_deep(json.loads(nested(MOST_LEVELS + 1)))
    with pytest.raises(ValueError, match="Expecting"):
        decode(b"[" * 5000)


READS_THE_OTHERS = """
- ansible_operator.kube.read: {objects: [{apiVersion: test.example.com/v1, kind: Deep, labels: {}}]}
  register: read
  failed_when: read.found[0] | length != 4
"""


@pytest.mark.slow
def test_a_deep_resource_stalls_alone_and_can_be_deleted(open_shop, sandbox, namespace, tmp_path):
    def kubectl(*words, **options):
        return sandbox.kubectl("-n", namespace, *words, **options)

    def create(name, levels, **metadata):
        head = {"apiVersion": API_VERSION, "kind": "Deep", "metadata": {"name": name, **metadata}}
        spec = f'{{"scenario": "{tmp_path / "empty"}", "deep": {nested(levels)}}}'
        path = sandbox.client.path(API_VERSION, "Deep", namespace=namespace)
        kubectl("create", "--raw", path, "-f-", stdin=f'{json.dumps(head)[:-1]}, "spec": {spec}}}')

    def wait_for(name, type_):
        message = f'-ojsonpath={{.status.conditions[?(@.type=="{type_}")].message}}'
        return kubectl("wait", "deep", name, f"--for=condition={type_}", "--timeout=60s", message)

    (tmp_path / "empty").mkdir()
    sandbox.client.install_crds(crd("Deep"))
    create("before", 1200, finalizers=["example.com/tidy"])
    finalizer = {"name": "example.com/tidy", "vars": {"tidy": True}}
    shop = open_shop(watches=[watch(), watch("Deep", finalizer=finalizer)], namespace=namespace)
    for name, levels in {"deeper": 2000, "middling": 400, "allowed": MOST_LEVELS - 2}.items():
        create(name, levels)
    for name in ("before", "deeper", "middling"):
        assert wait_for(name, "Stalled").startswith("spec.deep: is nested beyond the limit of 100 levels")
    wait_for("allowed", "Ready")
    shop.widget(READS_THE_OTHERS).succeed()

    kubectl("patch", "deep/middling", "--type=merge", '-p{"spec":{"deep":1}}')
    wait_for("middling", "Ready")
    kubectl("delete", "deeps", "--all", "--timeout=30s")
    assert not [log for log in shop.operator.logs if "stacktrace" in log]
