"""The task supervisor, against real hung and killed processes."""

import signal

import pytest

from support.waiting import eventually
from support.widgets import MODULES_ARE_FORKED, is_gone

# Long enough that an honest task on a loaded machine is never taken for a hung one.
DEADLINE = "2s"
BEFORE = """
- name: Before
  misbehave: {calls: "{{ here }}/before", times: 0}
  vars: {ansible_operator_task_timeout: 1m}
"""


def hang(how="sleep_for_ever", times=1, **more):
    return {"calls": "{{ here }}/calls", "how": how, "times": times, **more}


def assert_nothing_left(shop, widget):
    assert all(map(is_gone, widget.pids() + widget.pids("daemon")))
    eventually(lambda: not shop.run_processes())


def assert_retried_in_place(shop, widget, message="Task timed out", task="Hang"):
    widget.succeed()
    assert len(widget.pids("before")) == 1
    assert len(widget.pids()) == 2
    [line] = widget.logs(message)
    assert (line["EventData.Task"], line["attempt"]) == (task, 1)
    assert_nothing_left(shop, widget)
    return line


@pytest.mark.parametrize(
    ("how", "evidence"),
    [
        ("sleep_for_ever", "in sleep_for_ever"),
        ("spin", "in spin"),
        ("read_stdin", "in read_stdin"),
        ("stop", "is stopped"),
        ("ignore_sigterm", "in ignore_sigterm"),
    ],
)
def test_a_hung_module_is_killed_and_retried(shop, how, evidence):
    widget = shop.widget(f"{BEFORE}- {{name: Hang, misbehave: {hang(how)}}}", task_timeout=DEADLINE)
    line = assert_retried_in_place(shop, widget)
    # Only a fork can print its stack. Of a new interpreter, the log has the worker that waits for it.
    assert (evidence if MODULES_ARE_FORKED or how == "stop" else "in exec_command") in line["where"]


def test_log_event_and_metrics_name_the_task(shop):
    widget = shop.widget(f"- {{name: Doze, misbehave: {hang()}}}", task_timeout=DEADLINE).succeed()
    [event] = eventually(lambda: widget.events("TaskTimedOut"))
    assert event["type"] == "Warning"
    assert f'Task "Doze" (roles/{widget.name}/tasks/main.yml:1) timed out after 2s' in event["message"]
    for metric in ("task_timeouts_total", "task_retries_total", "task_duration_seconds_count"):
        assert shop.operator.metric(f"ansible_operator_{metric}", task="Doze") >= 1
    assert widget.logs("[playbook task end]", **{"EventData.Task": "Doze"})[0]["duration"] >= 2


def test_a_module_that_reads_the_real_stdin_is_not_kept_waiting(shop):
    shop.widget("- command: cat\n- pause: {prompt: Go on}").succeed()


STALL = "lookup('stall', here ~ '/calls')"


@pytest.mark.parametrize(
    "task",
    [
        f'set_fact: {{answer: "{{{{ {STALL} }}}}"}}',
        f"debug: {{}}\n  when: {STALL} == 'returned'",
        f'debug: {{}}\n  loop: "{{{{ [{STALL}] }}}}"',
    ],
    ids=["argument", "when", "loop"],
)
def test_a_lookup_that_never_returns_is_killed_and_retried(shop, task):
    widget = shop.widget(f"{BEFORE}- name: Hang\n  {task}", task_timeout=DEADLINE)
    assert "stall.py" in assert_retried_in_place(shop, widget)["where"]


def test_a_hung_handler_is_killed_and_retried(shop):
    widget = shop.widget(
        f"{BEFORE}  changed_when: true\n  notify: Hang",
        handlers=f"- {{name: Hang, misbehave: {hang()}}}",
        task_timeout=DEADLINE,
    )
    assert_retried_in_place(shop, widget)


def test_a_hang_in_an_included_role_is_killed_and_retried(shop):
    inner = shop.folder / "roles/inner/tasks"
    inner.mkdir(parents=True, exist_ok=True)
    (inner / "main.yml").write_text(f"- {{name: Hang, misbehave: {hang()}}}")
    widget = shop.widget(f"{BEFORE}- include_role: {{name: '{inner.parent}'}}", task_timeout=DEADLINE)
    assert_retried_in_place(shop, widget)


@pytest.mark.parametrize("environment", [{}, {"PYTHONHASHSEED": "1"}], ids=["forked", "executed"])
def test_a_daemonised_grandchild_dies_before_the_retry(shop, environment):
    widget = shop.widget(
        f"""
- {{name: Hang, misbehave: {hang("ignore_sigterm", daemon="{{ here }}/daemon")}, environment: {environment}}}
- name: The daemon is gone, and is no zombie
  stat: {{path: "/proc/{{{{ lookup('file', here ~ '/daemon') }}}}"}}
  register: daemon
  failed_when: daemon.stat.exists
""",
        task_timeout="4s" if environment else DEADLINE,
    ).succeed()
    assert len(widget.pids()) == 2
    assert_nothing_left(shop, widget)


def test_the_daemon_of_a_good_task_ends_with_the_run(shop):
    widget = shop.widget(f"- misbehave: {hang('succeed', daemon='{{ here }}/daemon')}").succeed()
    assert widget.pids("daemon")
    assert_nothing_left(shop, widget)


@pytest.mark.parametrize(
    ("victim", "number", "environment"),
    [
        ("module", signal.SIGKILL, {}),
        ("module", signal.SIGTERM, {}),
        ("module", signal.SIGKILL, {"PYTHONHASHSEED": "1"}),
        ("worker", signal.SIGKILL, {}),
        ("worker", signal.SIGTERM, {}),
    ],
    ids=["module-kill", "module-term", "executed-module-kill", "worker-kill", "worker-term"],
)
def test_a_task_killed_from_outside_is_retried(shop, victim, number, environment):
    task = hang(daemon="{{ here }}/daemon")
    widget = shop.widget(f"{BEFORE}- {{name: Hang, misbehave: {task}, environment: {environment}}}")
    eventually(lambda: widget.pids("daemon"))
    widget.processes()[victim == "worker"].send_signal(number)
    line = assert_retried_in_place(shop, widget, "Task was killed")
    assert f"had its {victim} killed by {number.name}" in line["error"]
    assert ("OOM killer did not do it" in line["error"]) == (number == signal.SIGKILL)


def test_a_stopped_worker_is_killed_and_retried(shop):
    widget = shop.widget(f"{BEFORE}- {{name: Hang, misbehave: {hang()}}}", task_timeout="4s")
    eventually(widget.pids)
    widget.processes()[1].suspend()
    assert_retried_in_place(shop, widget)


def test_spent_retries_stall_the_resource_and_name_everything(shop):
    widget = shop.widget(
        f"""
- block:
    - name: Hang
      misbehave: {hang(times=99)}
      ignore_errors: "{{{{ false }}}}"
  always:
    - misbehave: {{calls: "{{{{ here }}}}/always", times: 0}}
""",
        task_timeout=DEADLINE,
        task_retries=1,
    )
    assert widget.wait_for_runs(1)["outcome"] == "failed"
    assert (len(widget.pids()), len(widget.pids("always"))) == (2, 1)
    words = f'Task "Hang" (roles/{widget.name}/tasks/main.yml:3) timed out after 2s (attempt 2 of 2)'
    conditions = widget.conditions()
    for type_ in ("Failure", "Stalled"):
        assert conditions[type_]["status"] == "True"
        assert words in conditions[type_]["message"]
    assert conditions["Stalled"]["reason"] == "TaskTimedOut"
    eventually(
        lambda: [e for e in widget.events("TaskTimedOut") if words in e["message"] and e["type"] == "Warning"]
    )
    widget.wait_for_log("Run started", cause="the last run failed")


def test_rescue_handles_a_task_whose_retries_are_spent(shop):
    widget = shop.widget(
        f"""
- block:
    - misbehave: {hang(times=99)}
      vars: {{ansible_operator_task_retries: 0, ansible_operator_task_timeout: {DEADLINE}}}
  rescue:
    - copy: {{dest: "{{{{ here }}}}/rescued", content: "{{{{ ansible_failed_result.msg }}}}"}}
"""
    ).succeed()
    assert len(widget.pids()) == 1
    assert "timed out after 2s (attempt 1 of 1)" in widget.read("rescued")


def test_a_bad_task_deadline_fails_its_task_by_name(shop):
    widget = shop.widget("- {name: Odd, debug: {}, vars: {ansible_operator_task_timeout: soon}}")
    message = widget.wait_for("Failure")["message"]
    assert 'Task "Odd"' in message
    assert "ansible_operator_task_timeout: 'soon' is not a duration" in message


HONEST_WAITS = {
    "wait_timeout": """
- kubernetes.core.k8s_info:
    {kind: ConfigMap, name: absent, namespace: "{{ ansible_operator_meta.namespace }}",
     wait: true, wait_timeout: 9, wait_sleep: 1}
  ignore_errors: true""",
    "until": "- {debug: {}, register: tried, until: tried.attempts == 3, retries: 5, delay: 2}",
    "async": "- {command: sleep 4, async: 30, poll: 1}",
    "pause": "- pause: {seconds: '{{ 2 + 2 }}'}",
    "timeout": "- {command: sleep 4, timeout: 30}",
    "wait_for": "- wait_for: {timeout: 4}",
    "loop": "- {debug: {msg: \"{{ lookup('pipe', 'sleep 0.5') }}\"}, loop: [1, 2, 3, 4, 5, 6, 7, 8]}",
}


def test_an_honest_wait_is_not_cut_short(shop):
    # On a loaded machine, a k8s module needs seconds before it begins to wait.
    deadlines = dict.fromkeys(HONEST_WAITS, "3s") | {"wait_timeout": "8s"}
    widgets = [shop.widget(tasks, task_timeout=deadlines[name]) for name, tasks in HONEST_WAITS.items()]
    for widget in widgets:
        assert widget.succeed().runs()[0]["duration"] >= 4
        assert not widget.logs("Task timed out")


def test_an_honest_wait_stretches_the_run_s_deadline_too(shop):
    shop.widget("- {command: sleep 5, timeout: 60}", run_timeout="4s").succeed()


@pytest.mark.parametrize("environment", [{}, {"PYTHONHASHSEED": "1"}], ids=["forked", "executed"])
def test_a_task_s_own_timeout_leaves_no_process(shop, environment):
    widget = shop.widget(
        f"""
- {{misbehave: {hang()}, timeout: 2, ignore_errors: true, environment: {environment}}}
- stat: {{path: "/proc/{{{{ lookup('file', here ~ '/calls') }}}}"}}
  register: module
  failed_when: module.stat.exists
"""
    )
    widget.succeed()
