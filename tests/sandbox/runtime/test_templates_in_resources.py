"""Nothing in a resource is code, unless its watch says so, and its status never is."""

import json

import pytest

from support.widgets import crd, watch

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
    assert values == [42, 42, 1]
    assert "{{ unclosed" in json.dumps(status)
