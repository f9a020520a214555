"""`validate`, and the reading of files."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.cli.files.checks import check
from awx_operator.cli.files.documents import Document
from awx_operator.cli.files.parsing import parse
from awx_operator.cli.files.problems import Unreadable
from awx_operator.spec.crd import GROUP, KINDS, field_schemas
from support.paths import ROOT

HEAD = "apiVersion: awx.ansible.com/v1beta1\nkind: AWX\nmetadata:\n  name: demo\n"
FAULTY = f"""{HEAD}spec:
  service_typ: NodePort
  replicas: "2"
  ingress_type: ingres
  nodeport_port: 70000
  web_resource_requirements:
    limit: {{cpu: 1}}
    requests: {{memory: 2GB}}
  web_extra_env: |
    - name: A
      value: b
    - value: c
  node_selector:
    disk: ssd
  image: example.org/awx
  image_pull_secret: old
  admin_user: a
  admin_user: b
hostname: awx.example.org
"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)


def problems(cli, text):
    content = text.encode() if isinstance(text, str) else text
    return cli("validate", "-f", "-", "-o", "json", stdin=content).json["problems"]


def test_every_error_has_its_line_its_field_and_a_cure(cli, tmp_path):
    (tmp_path / "awx.yaml").write_text(FAULTY)
    done = cli("validate", "-f", "awx.yaml")
    expected = [
        "6: error: spec.service_typ: unknown field; did you mean service_type?",
        "7: error: spec.replicas: must be a whole number, not text; remove the quotes",
        "8: error: spec.ingress_type: 'ingres' is not one of HTTPRoute, Ingress, Route, none; did you me",
        "9: error: spec.nodeport_port: should be less than or equal to 65535",
        "11: error: spec.web_resource_requirements.limit: unknown field; did you mean limits?",
        "12: error: spec.web_resource_requirements.requests.memory: '2GB' is not a quantity such as",
        "16: error: spec.web_extra_env: this item needs a `name`",
        "17: error: spec.node_selector: must be text, not a mapping; put a `|` after the field's name",
        "19: error: spec.image: needs image_version too",
        "20: warning: spec.image_pull_secret: deprecated",
        "22: error: spec.admin_user: is given twice",
        "23: error: hostname: belongs under spec",
    ]
    *lines, tally = done.out.splitlines()
    assert [
        line.removeprefix("awx.yaml:")[: len(start)] for line, start in zip(lines, expected, strict=True)
    ] == expected
    assert (done.code, tally) == (1, "1 resource checked: 11 errors, 1 warning")


def test_warnings_fail_only_when_strict(cli, write):
    file = write(nodeport_port=30080)
    assert "warning: spec.nodeport_port: has no effect unless" in cli("validate", "-f", file).out
    assert (cli("validate", "-f", file).code, cli("validate", "-f", file, "--strict").code) == (0, 1)


def test_an_unusual_node_port_is_a_warning_and_a_hint_shows_no_mask(cli, write):
    done = cli("validate", "-f", write(service_type="NodePort", nodeport_port=80))
    assert done.code == 0 and "spec.nodeport_port: most clusters allow only 30000" in done.out
    file = write(extra_settings=[{"setting": "GREETING", "value": "hello world"}])
    assert """quote it twice: "'...'\"""" in cli("validate", "-f", file).out


def test_the_samples_and_upstreams_cases_are_valid(cli, shared):
    done = cli("validate", "-f", ROOT / "config/samples", *shared.glob("upstream/cases/*/input.yaml"))
    assert done.code == 0, done.out


def misspelt(schemas, place=()):
    """For each model at any depth: a spec with a slip in one of its fields, where, and the right name."""
    name = max(schemas, key=len)
    yield {f"{name}x": None}, (*place, f".{name}x"), name
    for field, schema in schemas.items():
        is_list = "items" in schema
        if inner := schema.get("items", schema).get("properties"):
            for value, *rest in misspelt(inner, (*place, f".{field}{'[0]' * is_list}")):
                yield {field: [value] if is_list else value}, *rest


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_misspelt_field_is_found_in_every_model(kind):
    for spec, place, right in misspelt(field_schemas(kind.spec)):
        item = {
            "apiVersion": f"{GROUP}/{kind.version}",
            "kind": kind.name,
            "metadata": {"name": "a"},
            "spec": spec,
        }
        found = {problem.field: problem.message for problem in check(Document("", item))}
        assert found["spec" + "".join(place)] == f"unknown field; did you mean {right}?"


CLEAN = f"{HEAD}spec:\n  admin_email: é@example.org\n  replica: 1\n"
OBJECT = yaml.safe_load(CLEAN)
OTHER = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}, "anything": 1}
FORMS = {
    "documents": f"---\n---\n{yaml.safe_dump(OTHER)}---\n# none\n---\n{CLEAN}...\n",
    "list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [OTHER, OBJECT]}),
    "json": json.dumps(OBJECT | {"status": {"note": "😀"}}, indent="\t"),
    "json stream": json.dumps(OTHER, indent=1) + "\n" + json.dumps(OBJECT, indent=1),
    "json array": json.dumps([OTHER, OBJECT], indent=1),
    "marks": f"\ufeff{yaml.safe_dump(OTHER)}\ufeff---\n{CLEAN}",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "merge": CLEAN.replace("spec:", "status: &base") + "spec:\n  <<: *base\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_file_gives_the_same_result(cli, form, encoding):
    (found,) = problems(cli, FORMS[form].encode(encoding))
    assert (found["field"], found["message"]) == ("spec.replica", "unknown field; did you mean replicas?")
    assert "replica" in FORMS[form].splitlines()[found["line"] - 1]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (f"{HEAD}spec:\n\tpassword: hunter2\n", 6, "not tabs"),
        (f"{HEAD}spec:\n  a: hunter2: b\n", 6, "not valid YAML"),
        (f"{HEAD}spec:\n  image: {{{{ image }}}}\n", 6, "quote a value"),
        (f"{HEAD}# é\n".encode("latin-1"), 5, "save the file as UTF-8"),
        (f"{HEAD}\0", 5, "not valid YAML"),
        (f"```yaml\n{HEAD}```", 1, "Markdown fence"),
        (HEAD.replace(": ", ":\xa0", 1), 1, "no-break space"),
        ("just words", 1, "expected a Kubernetes object"),
        ("a: &a [*a]", 1, "expands beyond"),
        ("[" * 100_000, 1, "nest"),
        (HEAD.replace("AWX", "Awx"), 2, "did you mean AWX?"),
        (HEAD.replace("v1beta1", "v1"), 1, "must be awx.ansible.com/v1beta1"),
        (HEAD.replace("demo", "1st"), 4, "needs a letter first"),
        (HEAD.replace("name: demo", "labels: {}"), 3, "is required"),
        (HEAD.replace("AWX", "AWXBackup") + "spec: {}", 5, "is required"),
        (f"{HEAD}spec: [1]", 5, "must be a mapping"),
        (f"{HEAD}spec:\n  image: a\n  image_version: 24.10", 7, "put it in quotes"),
        (
            f"{HEAD}---\napiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\ndata: {{a: hunter2!}}",
            9,
            "not base64",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_is_wrong_as_a_whole(cli, text, line, said):
    (found,) = problems(cli, text)
    assert found["line"] == line and said in found["message"] and "hunter2" not in found["message"]


def test_a_file_without_a_resource_does_not_pass(cli):
    done = cli("validate", "-f", "-", stdin=json.dumps(OTHER).encode())
    assert done.code == 2 and "no resource of awx.ansible.com" in done.err


@given(
    st.dictionaries(st.text(max_size=5), VALUES, max_size=4), st.sampled_from([json.dumps, yaml.safe_dump])
)
def test_what_is_written_is_read_back(value, dump):
    assert [parsed.value for parsed in parse(dump(value).encode())] == [value]


@given(st.binary(max_size=30) | st.text("{}[]:,-&*!|<a1 \n\t\"'%?", max_size=20).map(str.encode))
def test_any_bytes_are_read_or_refused_with_a_line(content):
    try:
        lines = [parsed.lines[()] for parsed in parse(content)]
    except Unreadable as error:
        lines = [error.line]
    assert all(1 <= line <= len(content) + 1 for line in lines)


@given(st.data())
def test_any_value_in_any_field_is_judged_by_that_field(data):
    kind = data.draw(st.sampled_from(KINDS))
    spec = data.draw(st.dictionaries(st.sampled_from(sorted(kind.spec.model_fields)), VALUES, max_size=3))
    item = {
        "apiVersion": f"{GROUP}/{kind.version}",
        "kind": kind.name,
        "metadata": {"name": "a"},
        "spec": spec,
    }
    assert all(problem.field.startswith("spec") for problem in check(Document("", item)))


def test_a_tag_given_twice_is_an_error_at_the_images_line(cli, write):
    done = cli("validate", "-f", write(image="registry.example.org/awx:24.6.1", image_version="24.6.1"))
    assert done.code == 1
    assert done.out.startswith("awx.yaml:6: error: spec.image: already has a tag")
