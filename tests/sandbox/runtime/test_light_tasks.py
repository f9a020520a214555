"""A task that runs without a worker gives what it gives under plain ansible-playbook, and leaves no more."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import yaml

from support.widgets import ALL_ON, ON_2_18, watch, write_role

HAS_LIGHT_TASKS = version("ansible-core").startswith(("2.18.", "2.19."))
# Notes the name of each task that gets a process.
WITNESS = """\
import os
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "witness"
    def __init__(self):
        super().__init__()
        os.register_at_fork(after_in_parent=self.note)
    def v2_runner_on_start(self, host, task):
        self.name, self.pid = task.name, os.getpid()
    def note(self):
        if os.getpid() == self.pid:
            with open(os.environ["FORKS"], "a") as file:
                file.write(self.name + "\\n")
"""
COUNTING = """\
import itertools
calls = itertools.count()
class FilterModule:
    def filters(self):
        return {name: lambda _: f"own {next(calls)}" for name in ("counted", "upper", "basename")}
"""
OWN_LOOKUP = """\
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        return ["own"]
"""
OWN_DEBUG = """\
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(self._task.args["msg"], "a") as file:
            file.write("own debug")
        return {}
"""
TASKS = """
- {name: light fact, set_fact: {kept: [1], deep: {a: [{b: "{{ 'x' | upper }}"}], n: null, p: "{ a"}}}
- {name: light skip, command: "false", when: kept | length > 1, register: skipped}
- {name: light items, set_fact: {sum: "{{ sum | default(0) | int + item }}"}, loop: [1, 2]}
- {name: either items, set_fact: {sum: "{{ sum | int + item }}"}, with_items: [[1], 2]}
- {name: light check, assert: {that: ["deep.get('a')[0].b.startswith('X')"]}, register: checked}
- {name: light env, set_fact: {home: "{{ lookup('env', 'HOME') }}"}}
- {name: light debug, debug: {var: deep}, register: shown}
- block:
    - {name: light first in a block, set_fact: {first: "{{ inherited }}"}}
    - {name: heavy failure, set_fact: {never: "{{ missing }}"}, register: failure}
    - {name: heavy command, command: printenv WORD, register: second}
  name: "{{ 'block' }}"
  vars: {inherited: 1}
  environment: {WORD: word}
  ignore_errors: true
- {name: heavy once, shell: "echo ran >> {{ out }}.once", when: kept | length == 1}
- {name: heavy pipe, set_fact: {piped: "{{ lookup('pipe', 'echo piped >> ' ~ out ~ '.once') }}"}}
- name: heavy second item
  shell: "echo {{ item }} >> {{ out }}.once"
  loop: [a, b]
  when: item == "b"
  register: looped
- {name: heavy meddling, set_fact: {meddled: "{{ vars.kept.append(2) }}"}}
- {name: light lookup, debug: {msg: "{{ lookup('dict', {'a': 1}) }}"}}
- {name: heavy lookup, debug: {msg: "{{ lookup('sequence', 'end=1') }}"}}
- {name: heavy chance, debug: {msg: "{{ [1] | random }}"}}
- {name: heavy include, include_role: {name: "{{ lookup('pipe', 'echo') }}{{ own }}"}}
- name: heavy report
  copy:
    dest: "{{ out }}"
    content: "{{ facts | to_json }}"
  vars:
    facts:
      plain: ["{{ kept }}", "{{ deep }}", "{{ sum }}", "{{ home }}", "{{ first }}", "{{ second.stdout }}"]
      results: ["{{ skipped }}", "{{ checked }}", "{{ shown }}", "{{ failure.failed }}"]
      items: "{{ looped.results | map(attribute='changed') | list }}"
      own: ["{{ one }}", "{{ two }}", "{{ namesakes }}"]
      lookups: ["{{ lookup('dict', {}) }}", "{{ lookup('sequence') }}"]
"""
OWN_TASKS = """
- {name: heavy filter, set_fact: {one: "{{ 0 | counted }}"}}
- {name: heavy filter again, set_fact: {two: "{{ 0 | counted }}"}}
- {name: heavy namesakes, set_fact: {namesakes: "{{ 'x' | upper }} {{ 'a/b' | basename }}"}}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_results_and_effects_are_those_of_plain_ansible(open_shop, tmp_path):
    own = write_role(tmp_path / "own", OWN_TASKS)
    write(own / "filter_plugins/counting.py", COUNTING)
    for name in ("dict", "sequence"):
        write(own / f"lookup_plugins/{name}.py", OWN_LOOKUP)
    write(tmp_path / "callback_plugins/witness.py", WITNESS)
    play = {"hosts": "localhost", "gather_facts": False, "vars": {"own": str(own)}}
    write(playbook := tmp_path / "play.yml", json.dumps([play | {"tasks": yaml.safe_load(TASKS)}]))
    forks, ours, plain = (tmp_path / name for name in ("forks", "ours", "plain"))

    shop = open_shop(watches=[watch(playbook=str(playbook))], env=ALL_ON | {"FORKS": str(forks)})
    shop.widget(spec={"out": str(ours)}).succeed()
    command = [sys.executable, "-m", "ansible.cli.playbook", playbook, "-e", f"out={plain}"]
    subprocess.run(command, env=os.environ | {"FORKS": os.devnull}, stdin=subprocess.DEVNULL, check=True)

    assert json.loads(ours.read_text()) == json.loads(plain.read_text())
    assert ours.with_suffix(".once").read_text().split() == ["ran", "piped", "b"]
    names = [task["name"] for task in yaml.safe_load(TASKS + OWN_TASKS)]
    forked = set(forks.read_text().splitlines()) - {"heavy include"}
    assert {name for name in names if name.startswith("heavy ")} - {"heavy include"} <= forked
    assert not HAS_LIGHT_TASKS or not [name for name in forked if name.startswith("light ")]


def test_a_roles_own_action_of_a_light_ones_name_runs_once(open_shop, tmp_path):
    role = write_role(
        tmp_path / "role", "- debug: {msg: '{{ out }}'}\n  failed_when: lookup('pipe', 'echo') == 'a'"
    )
    write(role / "action_plugins/debug.py", OWN_DEBUG)
    shop = open_shop(watches=[watch(role=str(role))], env=ALL_ON)
    shop.widget(spec={"out": str(tmp_path / "out")}).succeed()
    assert (tmp_path / "out").read_text() == "own debug"


@pytest.mark.parametrize(
    "endless",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{{ range(10**12) | sum }}",
        "{{ ('a' * 60 ~ 'b') is match('(a+)+$') }}",
    ],
)
def test_an_endless_template_times_out_as_any_task_does(shop, endless):
    if "**" in endless and not ON_2_18:
        pytest.skip("Ansible refuses so long a range")
    tasks = f"""
    - block:
        - set_fact: {{never: {json.dumps(endless)}}}
      rescue:
        - copy: {{dest: "{{{{ here }}}}/said", content: "{{{{ ansible_failed_result.msg }}}}"}}
    """
    widget = shop.widget(tasks, task_timeout="2s", task_retries=0).succeed()
    assert "timed out after 2s (attempt 1 of 1)" in widget.read("said")
