import json
import re
import textwrap

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from kubernetes.client import models

from awx_operator.core.findings import Stalled
from awx_operator.spec import embedded_yaml
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.crd import KINDS, field_schemas
from support.awx_offline import parse

YAML_FIELDS = {
    name: kind for name, schema in field_schemas(AWXSpec).items() if (kind := schema.get("contentMediaType"))
}
words = st.text(st.characters(exclude_categories=["Cs"]), max_size=20)


def problem(**spec):
    with pytest.raises(Stalled) as caught:
        parse(**spec)
    assert caught.value.finding.reason == "InvalidSpec"
    return str(caught.value)


def test_upstreams_31_fields_hold_yaml():
    names = {
        name
        for kind in KINDS
        for name, schema in field_schemas(kind.spec).items()
        if "contentMediaType" in schema
    }
    assert len(names - {"postgres_annotations", "route_annotations", "gateway_annotations"}) == 31


@pytest.mark.parametrize("field", YAML_FIELDS)
def test_each_field_takes_any_layout_and_names_the_line_of_a_mistake(field):
    is_list = YAML_FIELDS[field] == "YAML list"
    text = (
        "    # why\r\n    - name: 1234\r\n      mountPath: /x  # here"
        if is_list
        else "  # why\r\n  a: 1.10\r\n  b:"
    )
    wanted = [{"name": "1234", "mountPath": "/x"}] if is_list else {"a": "1.10", "b": ""}
    assert getattr(parse(**{field: text})[0], field) == wanted
    for empty in ("", "\n", "# nothing\n", "~", "---\n"):
        assert not getattr(parse(**{field: empty})[0], field)
    assert problem(**{field: "a: b\nc: d\n  e: f\n"}).startswith(f"{field}: line 3: not valid YAML")
    assert problem(**{field: "\na: b" if is_list else "\n- a"}).startswith(f"{field}: line 2: expected")


@given(
    st.dictionaries(words.filter(lambda key: key != "<<"), words),
    st.integers(0, 8),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_mapping_arrives_intact_in_any_layout(values, indent, newline):
    text = textwrap.indent(yaml.safe_dump(values, default_style='"', width=10_000), " " * indent)
    assert embedded_yaml.text_map(text.replace("\n", newline)) == values


@pytest.mark.parametrize(
    "word", ["yes", "No", "true", "007", "1.10", "1e3", "0x1F", "12:30", "2024-01-02", ".inf"]
)
def test_text_that_looks_like_another_type_stays_text(word):
    assert embedded_yaml.text_map(f"{word}: {word}") == {word: word}
    assert embedded_yaml.object_list(f"- name: {word}\n  value: {word}") == [{"name": word, "value": word}]


def test_keys_that_kubernetes_types_are_typed_but_not_among_the_users_own():
    text = """
    - name: v
      secret: {defaultMode: 0440, optional: yes}
      csi: {readOnly: "true", volumeAttributes: {mode: 1, readOnly: true}}
    """
    (volume,) = embedded_yaml.object_list(text)
    assert volume["secret"] == {"defaultMode": 0o440, "optional": True}
    assert volume["csi"] == {"readOnly": True, "volumeAttributes": {"mode": "1", "readOnly": "true"}}
    assert (
        problem(tolerations="- key: a\n  tolerationSeconds: soon")
        == "tolerations: line 2: `tolerationSeconds` must be a whole number"
    )


def test_the_typed_keys_are_those_of_the_kubernetes_api():
    found, seen = {"int": set(), "bool": set(), "other": set()}, set()

    def walk(name):
        seen.add(name)
        model = getattr(models, name)
        for attribute, type_name in model.openapi_types.items():
            found.get(type_name, found["other"]).add(model.attribute_map[attribute])
            for inner in set(re.findall(r"V1\w+", type_name)) - seen - {"V1ObjectMeta"}:
                walk(inner)

    for root in ("V1EnvVar", "V1Volume", "V1VolumeMount", "V1Toleration", "V1TopologySpreadConstraint"):
        walk(root)
    assert found["int"] == embedded_yaml.INTEGER_KEYS
    assert found["bool"] == embedded_yaml.BOOLEAN_KEYS
    assert found["other"] & (found["int"] | found["bool"]) == {"user"}
    assert embedded_yaml.object_list("- {items: [{user: 7}], rbd: {monitors: [m], user: 7}}") == [
        {"items": [{"user": 7}], "rbd": {"monitors": ["m"], "user": "7"}}
    ]


def test_anchors_and_merges_work():
    text = "- &a {name: A, value: x}\n- {<<: *a, name: B}"
    assert embedded_yaml.object_list(text) == [{"name": "A", "value": "x"}, {"name": "B", "value": "x"}]


def alias_bomb(step):
    return "\n".join(["a0: &a0 {k: v}", *(f"a{n}: &a{n} {step(f'*a{n - 1}')}" for n in range(1, 60))])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (alias_bomb(lambda alias: f"[{', '.join([alias] * 9)}]"), "limit of 10000 values"),
        (alias_bomb(lambda alias: f"{{<<: [{', '.join([alias] * 9)}]}}"), "limit of 10000 values"),
        (alias_bomb(lambda alias: f"[{alias}]"), "limit of 32 levels"),
        (f"a: &a {'x' * 100_000}\nb: *a\nc: *a", "262144 characters"),
        ("[" * 500, "limit of 32 levels"),
        ("a: " + "x" * 300_000, "limit of 262144 characters"),
        ("a: &a [*a]", "no finished anchor"),
    ],
    ids=["lists", "merges", "chain", "long aliases", "depth", "size", "cycle"],
)
def test_bombs_are_refused_at_a_stated_limit(text, limit):
    assert limit in problem(annotations=text)


@given(st.text("ab1 \t\n\r:-[]{},&*!<>|?#%'\"\x00é", max_size=30))
def test_any_text_gives_a_result_or_names_a_line(text):
    for read in (embedded_yaml.text_map, embedded_yaml.object_list):
        try:
            json.dumps(read(text))
        except ValueError as error:
            assert re.match(r"line \d+: ", str(error))
