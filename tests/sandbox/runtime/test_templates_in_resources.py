"""Nothing in a resource is code, unless its watch says so, and its status never is."""

import json
from base64 import b64encode

import pytest

from support.widgets import ON_2_18, crd, watch

KEEPS_FAILURE = {"register": "failure", "ignore_errors": True}
SHOW = """
- copy:
    dest: "{{ here }}/seen.json"
    content: "{{ [%s] | to_json }}"
"""


def test_by_default_neither_a_template_nor_a_setting_of_ansible_runs(shop, tmp_path):
    code = f"{{{{ lookup('pipe', 'touch {tmp_path}/ran') }}}}"
    spec = {"word": code, "ansiblePythonInterpreter": f"touch {tmp_path}/ran; python3"}
    names = "word, _test_example_com_widget.metadata.annotations.note, _test_example_com_widget_spec.word"
    widget = shop.widget(SHOW % names, spec=spec, metadata={"annotations": {"note": code}})
    widget.wait_for_runs(1)
    assert not (tmp_path / "ran").exists()
    assert json.loads(widget.succeed().read("seen.json")) == [code] * 3
    assert "sets no variable ansible_python_interpreter" in widget.conditions()["Warnings"]["message"]


FAILS_ONCE = """
- fail: {msg: "{{ '{{ unclosed' }}"}
  when: _test_example_com_trusting.status.conditions | selectattr('type', 'eq', 'Failure') | length == 0
"""


@pytest.mark.slow
def test_with_mark_unsafe_off_the_spec_is_a_template_and_a_failures_message_is_not(open_shop, cluster):
    cluster.install_crds(crd("Trusting"))
    shop = open_shop(watches=[watch("Trusting", markUnsafe=False)])
    names = "sum, _test_example_com_trusting.spec.sum, ansible_own, _test_example_com_trusting.status"
    widget = shop.widget(
        FAILS_ONCE + SHOW % names, kind="Trusting", spec={"sum": "{{ 6 * 7 }}", "ansibleOwn": 1}
    )
    assert [widget.wait_for_runs(count)["outcome"] for count in (1, 2)] == ["failed", "succeeded"]
    *values, status = json.loads(widget.read("seen.json"))
    assert values == (["42", "42", 1] if ON_2_18 else [42, 42, 1])
    assert "{{ unclosed" in json.dumps(status)


# Each makes new text of the resource's, which a later task reads.
REWORKED = """
- set_fact:
    decoded: "{{ encoded | b64decode }}"
    joined: "{{ left }}{{ right }}"
    names: "{{ counts | dict2items | map(attribute='key') | list }}"
- ansible_operator.kube.read:
    objects: [{apiVersion: test.example.com/v1, kind: Widget, name: "{{ ansible_operator_meta.name }}"}]
  register: own
- set_fact:
    read: "{{ own.found[0][0].spec.whole }}"
    of_host: "{{ hostvars.localhost.whole ~ '' }}"
    looked_up: "{{ lookup('items', [whole ~ '']) }}"
    included: "{{ lookup('template', outer) }}"
"""


def test_text_that_is_decoded_joined_read_or_a_key_stays_text(open_shop, tmp_path):
    code = f"{{{{ lookup('pipe', 'touch {tmp_path}/ran') }}}}"
    spec = {"encoded": b64encode(code.encode()).decode(), "left": code[0], "right": code[1:], "whole": code}
    names = "decoded, joined, names[0], read, of_host, looked_up, included"
    (tmp_path / "inner.j2").write_text("{{ local }}")
    (tmp_path / "outer.j2").write_text("{% set local = whole ~ '' %}{% include 'inner.j2' %}")
    spec["outer"] = str(tmp_path / "outer.j2")
    shop = open_shop(watches=[watch(snakeCaseParameters=False)])
    widget = shop.widget(REWORKED + SHOW % names, spec=spec | {"counts": {code: 1}})
    widget.wait_for_runs(1)
    assert not (tmp_path / "ran").exists()
    assert json.loads(widget.succeed().read("seen.json")) == [code] * 7


@pytest.mark.parametrize(
    "tasks",
    [
        [{"include_tasks": "{{ code }}.yml"}],
        [{"pause": {"seconds": "{{ code }}"}, **KEEPS_FAILURE}, {"debug": {"msg": "{{ failure.msg }}"}}],
        [{"include_vars": "{{ code }}.yml", **KEEPS_FAILURE}, {"debug": {"var": "failure"}}],
        [{"debug": {"msg": "{{ lookup('items', [lookup('vars', 'code') ~ '']) }}"}}],
        [{"set_fact": {"all": "{{ '' ~ hostvars[inventory_hostname] }}"}}, {"debug": {"msg": "{{ all }}"}}],
    ],
    ids=["file name", "refused argument", "missing file", "nested lookups", "all variables"],
)
def test_text_stays_text_where_ansible_loses_its_mark(shop, tmp_path, tasks):
    # It has no slash or quote, which a path or a message would change.
    spec = {"code": "{{ lookup(kind, command) }}", "kind": "pipe", "command": f"touch {tmp_path}/ran"}
    widget = shop.widget(
        json.dumps([{"copy": {"dest": "{{ here }}/began", "content": ""}}, *tasks]), spec=spec
    )
    widget.wait_for_runs(1)
    assert (widget.here / "began").exists() and not (tmp_path / "ran").exists()


def test_text_that_equals_a_piece_of_the_roles_template_stays_text(shop, tmp_path):
    (tmp_path / "inner.j2").write_text("{{ local }}")
    (tmp_path / "outer.j2").write_text("'{{ kept }}' {% set local = note ~ '' %}{% include 'inner.j2' %}")
    spec = {"outer": str(tmp_path / "outer.j2"), "kept": "secret", "note": "{{ kept }}"}
    widget = shop.widget(SHOW % "lookup('template', outer)", spec=spec).succeed()
    assert json.loads(widget.read("seen.json")) == ["'secret' {{ kept }}"]
