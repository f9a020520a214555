"""Stock modules in a fork give what they give under plain ansible-playbook."""

import json
import os
import subprocess
import sys
import textwrap

from support.widgets import ALL_ON, watch, write_role

REPORT = """\
#!/usr/bin/python
import os, sys
from ansible.module_utils.basic import AnsibleModule
import json
module = AnsibleModule({}, supports_check_mode=True)
leaked = getattr(json, "leaked", False) or "LEAKED" in os.environ
json.leaked, os.environ["LEAKED"] = True, "1"
module.exit_json(
    forked=open("/proc/self/cmdline").read().count("warm_parent") > 0,
    same=dict(
        leaked=leaked,
        python=sys.executable,
        word=os.environ.get("WORD"),
        check=module.check_mode,
        cwd=os.getcwd(),
        stdin=sys.stdin.read(),
        controller="ansible.executor" in sys.modules,
    ),
)
"""
OWN_UTILS = """\
#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.%s import WORD
AnsibleModule({}).exit_json(forked="warm_parent" in open("/proc/self/cmdline").read(), same=WORD)
"""
# How often Jinja generates code for a template.
COMPILES = """\
from unittest.mock import patch
import jinja2.environment
from ansible.plugins.lookup import LookupBase
from ansible_operator.plugins.trust import as_templates
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        with patch.object(jinja2.environment, "generate", wraps=jinja2.environment.generate) as generate:
            self._templar.template(as_templates("{{ here | basename }}"))
        return [generate.call_count]
"""
OWN_BASENAME = """\
import jinja2
class FilterModule:
    def filters(self):
        return {"basename": jinja2.pass_context(lambda context, path: "own")}
"""
TASKS = """
- {report: {}, register: plain}
- {report: {}, register: env, environment: {WORD: "it's $HOME `x` \\"é\\"\\n"}}
- {report: {}, register: after_env}
- {report: {}, register: check, check_mode: true}
- {report: {}, register: looped, loop: [1, 2]}
- {report: {}, register: python_env, environment: {PYTHONHASHSEED: "1"}}
- {report: {}, register: asynchronous, async: 30, poll: 1}
- {own_utils: {}, register: own_utils}
- {overriding: {}, register: overriding}
- {crash: {}, register: crash, ignore_errors: true}
- {shell: "echo out; echo err >&2; exit 3", register: shell, ignore_errors: true}
- {template: {}, register: own_action}
- set_fact: {kept: [1]}
- set_fact:
    meddled: "{{ lookup('template', 'meddle.j2') }} {{ lookup('template', 'meddle.j2') }} {{ kept }}"
- {setup: {gather_subset: ['!all', '!min', platform]}, register: facts}
- kubernetes.core.k8s: {kind: ConfigMap, name: never, namespace: "{{ space }}"}
  check_mode: true
  register: dry
- set_fact:
    looked_up: "{{ query('kubernetes.core.k8s', kind='Namespace', resource_name=space)[0].metadata.name }}"
- copy:
    dest: "{{ out }}"
    content: "{{ {'same': same, 'forked': forked, 'random': 999999999 | random} | to_json }}"
  vars:
    single: "{{ [plain, env, after_env, check, python_env, asynchronous, own_utils, overriding] }}"
    reports: "{{ single + looped.results }}"
    forked: "{{ reports | map(attribute='forked') }}"
    same:
      - "{{ reports | map(attribute='same') }}"
      - "{{ [lookup('env', 'HOME') | shout, 'a/b' | basename] }}"
      - "{{ [crash.failed, crash.msg, meddled] }}"
      - "{{ [shell.rc, shell.stdout, shell.stderr, own_action.mine] }}"
      - "{{ [dry.changed, dry.result.kind, looked_up, facts.ansible_facts.ansible_system] }}"
"""


def test_results_are_those_of_plain_ansible(open_shop, sandbox, namespace, tmp_path):
    files = {
        "library/report.py": REPORT,
        "library/own_utils.py": OWN_UTILS % "mine",
        "library/overriding.py": OWN_UTILS % "api",
        "library/crash.py": "#!/usr/bin/python\nimport ansible.module_utils.basic\nraise KeyError('oops')\n",
        "module_utils/mine.py": "WORD = 'own'\n",
        "module_utils/api.py": "WORD = 'overridden'\n",
        "action_plugins/template.py": textwrap.dedent("""
            from ansible.plugins.action import ActionBase
            class ActionModule(ActionBase):
                def run(self, tmp=None, task_vars=None):
                    return {"mine": True}
        """),
        "lookup_plugins/env.py": textwrap.dedent("""
            from ansible.plugins.lookup import LookupBase
            class LookupModule(LookupBase):
                def run(self, terms, variables=None):
                    return ["own lookup"]
        """),
        "roles/compare/filter_plugins/core.py": textwrap.dedent("""
            class FilterModule:
                def filters(self):
                    return {"shout": str.upper, "basename": len}
        """),
        # Hidden, so that Ansible uses its bundled copy, as it does wherever ansible-lint is not installed.
        "hidden/distro.py": "raise ImportError\n",
        "templates/meddle.j2": "{{ vars.kept.append(2) }}{{ kept.append(3) }}{{ vars.kept }}{{ kept }}",
        "play.yml": "- {hosts: localhost, gather_facts: false, roles: [compare]}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_role(tmp_path / "roles/compare", TASKS)
    variables = json.dumps({"space": namespace, "out": str(tmp_path / "plain.json")})
    env = os.environ | {
        "KUBECONFIG": str(sandbox.kubeconfig),
        "ANSIBLE_ASYNC_DIR": str(tmp_path),
        "ANSIBLE_PIPELINING": "1",
    }
    command = [sys.executable, "-m", "ansible", "playbook", "play.yml", "-e", variables]
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as plain:
        watches = [watch(playbook="play.yml", markUnsafe=False)]
        hidden = ALL_ON | {"PYTHONPATH": str(tmp_path / "hidden")}
        shop = open_shop(folder=tmp_path, watches=watches, namespace=namespace, env=hidden)
        widgets = [shop.widget(spec={"space": namespace, "out": "{{ here }}/ours.json"}) for _ in range(2)]
        output = plain.communicate()[0]
    assert plain.returncode == 0, output.decode()
    expected = json.loads((tmp_path / "plain.json").read_text())
    first, second = (json.loads(widget.succeed().read("ours.json")) for widget in widgets)
    assert first["same"] == second["same"] == expected["same"]
    assert first["forked"] == [True, True, True, True, False, False, True, False, True, True]
    assert not shop.operator.find_logs("A speed-up is off; runs take longer")
    assert first["random"] != second["random"]
    assert shop.get("ConfigMap", "never") is None


def test_several_hosts_with_the_free_strategy_on_one_fork(open_shop, tmp_path):
    """Neither host names an interpreter, and both hang while the other waits for the only worker."""
    (tmp_path / "hosts").write_text("one ansible_connection=local\ntwo ansible_connection=local\n")
    (tmp_path / "library").symlink_to(watch()["playbook"].rpartition("/")[0] + "/library")
    (tmp_path / "play.yml").write_text("""
- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - misbehave: {calls: "{{ here }}/{{ inventory_hostname }}"}
    - copy: {dest: "{{ here }}/python", content: "{{ ansible_facts.discovered_interpreter_python }}"}
""")
    env = {"ANSIBLE_INVENTORY": "hosts"}
    shop = open_shop(
        "--ansible-args=--forks=1", folder=tmp_path, watches=[watch(playbook="play.yml")], env=env
    )
    widget = shop.widget(task_timeout="2s").succeed()
    assert (len(widget.pids("one")), len(widget.pids("two"))) == (2, 2)
    assert widget.read("python") == sys.executable


def test_two_roles_modules_of_one_name_are_kept_apart(shop):
    for word in ("one", "two"):
        role = write_role(shop.folder / f"roles/says-{word}", "- {who: {}, register: said}")
        (role / "library").mkdir(exist_ok=True)
        (role / "module_utils").mkdir(exist_ok=True)
        (role / "library/who.py").write_text(OWN_UTILS % "word")
        (role / "module_utils/word.py").write_text(f"WORD = {word!r}")
        tasks = f"- include_role: {{name: {role}}}\n- fail: {{}}\n  when: said.same != '{word}'"
        shop.widget(tasks).succeed()


def test_templates_are_compiled_once_and_mean_what_they_would_have(open_shop, tmp_path):
    tasks = r"""
        - set_fact: {path: a/b, dice: "{{ 999999999 | random }}", compiles: "{{ lookup('compiles') }}"}
        - set_fact: {word: "{{ path | basename }} {{ path | regex_replace('(a)', '\\1\\1') }} {{ 1 + 1 }}"}
        - set_fact: {plain: "{{ path | basename }}"}
          when: word is string
        - copy: {dest: "{{ here }}/said", content: "{{ word }} {{ plain }} {{ compiles }}, {{ dice }}"}
    """
    role = write_role(tmp_path / "content/speak", tasks)
    (role / "lookup_plugins").mkdir()
    (role / "lookup_plugins/compiles.py").write_text(COMPILES)
    shop = open_shop(watches=[watch(role=str(role))], env=ALL_ON)
    widget, throws = shop.widget().succeed(), set()

    def said():
        words, throw = widget.read("said").split(", ")
        throws.add(throw)
        return words

    assert said() == "b aa/b 2 b 1"
    write_role(role, tasks.replace("1 + 1", "1 + 2"))
    widget.run_again()
    assert said() == "b aa/b 3 b 0"

    (role / "filter_plugins").mkdir()
    (role / "filter_plugins/own.py").write_text(OWN_BASENAME)
    widget.run_again()
    assert said() == "own aa/b 3 own 1"
    assert len(throws) == 3
