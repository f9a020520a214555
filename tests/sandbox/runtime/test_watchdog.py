"""What the task supervisor cannot see: the run watchdog, deletion, shutdown, and the operator's own parts."""

import asyncio
import math
import os
import signal
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest
from ansible_runner.utils import get_callback_dir

from ansible_operator.runner.warm import WarmStart
from kube_sandbox.process import OperatorProcess
from support.waiting import eventually
from support.widgets import is_gone, watch

HANG = '- {name: Hang, misbehave: {calls: "{{ here }}/calls", daemon: "{{ here }}/daemon", times: 1}}'


def wait_for_hang(widget):
    eventually(lambda: widget.pids("daemon"))
    return widget.processes()


def assert_killed_and_requeued(widget, reason):
    first = widget.wait_for_runs(1)
    assert (first["outcome"], first["reason"]) == ("failed", reason)
    assert all(map(is_gone, widget.pids()[:1] + widget.pids("daemon")))
    assert widget.wait_for_runs(2)["outcome"] == "succeeded"
    return widget.logs("Reconciler error")[0]["error"]


def test_a_silent_run_is_killed_and_requeued(shop):
    """All at once, since each takes the watchdog's grace."""
    in_name = shop.widget(
        "- {name: \"{{ lookup('stall', here ~ '/calls') }}\", debug: {}}", task_timeout="2s"
    )
    stopped, frozen = (shop.widget(HANG, task_timeout="4s") for _ in range(2))
    wait_for_hang(stopped)[2].suspend()
    for process in wait_for_hang(frozen):
        process.suspend()
    message = assert_killed_and_requeued(in_name, "RunTimedOut")
    assert 'was silent for 10s, after task "Include the scenario"' in message
    for widget in (stopped, frozen):
        assert 'in task "Hang"' in assert_killed_and_requeued(widget, "RunTimedOut")
    assert shop.operator.metric("ansible_operator_run_timeouts_total") >= 3
    eventually(lambda: not shop.run_processes())


def test_a_broken_result_queue_ends_the_run(shop):
    widget = shop.widget(
        "- {name: Break, debug: {msg: \"{{ lookup('stall', here ~ '/calls', break_queue=true) }}\"}}"
    )
    assert 'Task "Break"' in assert_killed_and_requeued(widget, "TaskKilled")


def test_the_run_deadline_holds_when_tasks_have_none(shop):
    widget = shop.widget(HANG, task_timeout=0, run_timeout="4s")
    assert 'timed out after 4s, in task "Hang"' in assert_killed_and_requeued(widget, "RunTimedOut")


@pytest.mark.parametrize("level", [2, 3], ids=["ansible-playbook", "keeper"])
def test_a_run_killed_from_outside_is_named_and_requeued(shop, level):
    widget = shop.widget(HANG)
    tree = wait_for_hang(widget)
    tree[level].kill()
    eventually(lambda: all(is_gone(process.pid) for process in tree))
    assert 'in task "Hang"' in assert_killed_and_requeued(widget, "RunKilled")


def test_others_are_served_while_one_hangs_again_and_again(open_shop):
    shop = open_shop("--max-concurrent-reconciles=2")
    hanging = shop.widget(
        '- misbehave: {calls: "{{ here }}/calls", times: 999}', task_timeout="1s", task_retries=100
    )
    eventually(hanging.pids)
    for widget in [shop.widget("- debug: {}") for _ in range(3)]:
        widget.succeed()
    eventually(lambda: len(hanging.pids()) > 1)
    assert not hanging.runs()


def test_deletion_cancels_the_run_and_then_the_finalizer_runs(open_shop):
    shop = open_shop(watches=[watch(finalizer={"name": "example.com/tidy", "vars": {"tidying": True}})])
    widget = shop.widget(
        f"""
{HANG[:-1]}, when: tidying is undefined}}
- stat: {{path: "/proc/{{{{ lookup('file', here ~ '/daemon') }}}}"}}
  register: daemon
- copy: {{dest: "{{{{ here }}}}/overlapped", content: "{{{{ daemon.stat.exists | string }}}}"}}
"""
    )
    wait_for_hang(widget)
    widget.delete()
    widget.wait_for_runs(2)
    assert [run["outcome"] for run in widget.runs()] == ["cancelled", "succeeded"]
    assert widget.read("overlapped") == "False"
    assert widget.get() is None


def test_deletion_with_no_finalizer_cancels_the_run(shop):
    widget = shop.widget(HANG)
    tree = wait_for_hang(widget)
    widget.delete()
    assert widget.wait_for_runs(1)["outcome"] == "cancelled"
    eventually(lambda: all(is_gone(process.pid) for process in tree))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_operator(open_shop, sandbox, namespace, number):
    election = ["--leader-elect", "--leader-election-id=test", f"--leader-election-namespace={namespace}"]
    shop = open_shop(*election)
    widget = shop.widget(HANG)
    wait_for_hang(widget)
    tree = shop.operator.descendants()
    shop.operator.send_signal(number)
    code = shop.operator.wait(timeout=10)
    # Whoever adopts them after a SIGKILL may be slow to reap them.
    eventually(lambda: all(is_gone(process.pid) or process.status() == "zombie" for process in tree))
    if number == signal.SIGTERM:
        assert code == 0
        assert all(is_gone(process.pid) for process in tree)
        assert not list(shop.operator.scratch.glob("ansible-operator*"))
        lease = sandbox.client.get("coordination.k8s.io/v1", "Lease", "test", namespace)
        assert lease["spec"]["holderIdentity"] == ""


def test_a_dead_or_stopped_warm_parent_is_replaced(open_shop):
    shop = open_shop()
    under_way = shop.widget(HANG, task_timeout="4s")
    wait_for_hang(under_way)
    shop.warm_parent().kill()
    shop.widget("- debug: {}").succeed()
    under_way.succeed()
    assert shop.operator.metric("ansible_operator_warm_parent_restarts_total") == 1

    shop.warm_parent().suspend()
    widget = shop.widget("- debug: {}", run_timeout="3s")
    widget.wait_for("Ready")
    assert widget.runs()[0]["reason"] == "RunTimedOut"
    assert shop.operator.metric("ansible_operator_warm_parent_restarts_total") == 2


def test_healthz_fails_while_the_control_loop_is_stuck(open_shop, sandbox):
    shop = open_shop(wait=False)
    shop.operator.stop()
    stickable = textwrap.dedent("""
        import signal, time
        from ansible_operator.cli import main
        signal.signal(signal.SIGUSR1, lambda *_: time.sleep(14))
        main()
    """)
    command, env = [sys.executable, "-c", stickable, "run"], {"WATCH_NAMESPACE": shop.namespace}
    with OperatorProcess(command, kubeconfig=sandbox.kubeconfig, env=env, cwd=shop.folder) as operator:
        operator.wait_until_ready()
        assert (operator.probe("/healthz"), operator.probe("/readyz")) == (200, 200)
        operator.send_signal(signal.SIGUSR1)
        eventually(lambda: operator.probe("/healthz") == 500, interval=0.2)
        eventually(lambda: operator.probe("/healthz") == 200, interval=0.2)


def test_a_warm_parent_is_not_blamed_for_a_run_that_is_older(tmp_path):
    async def is_kept(asked_at):
        environment = os.environ | {"ANSIBLE_CALLBACK_PLUGINS": get_callback_dir()}
        warm = WarmStart(Path(tempfile.mkdtemp(dir=tmp_path)), environment, [], asyncio.create_task)
        await warm.start()
        warm.suspect(asked_at)
        kept = warm.ready.is_set()
        await warm.stop()
        return kept

    assert asyncio.run(is_kept(time.monotonic()))
    assert not asyncio.run(is_kept(math.inf))


@pytest.mark.slow
@pytest.mark.parametrize(("swallowed", "code"), [(1, 0), (99, 1)])
def test_a_part_that_ignores_its_cancellation_cannot_hang_the_stop(open_shop, sandbox, swallowed, code):
    shop = open_shop(wait=False)
    shop.operator.stop()
    stubborn = textwrap.dedent(f"""
        import asyncio, contextlib
        from ansible_operator.cli import main
        from ansible_operator.kube.events import Recorder
        async def run(self, plain=Recorder.run):
            Recorder.run = plain
            for _ in range({swallowed}):
                with contextlib.suppress(asyncio.CancelledError):
                    await plain(self)
            await plain(self)
        Recorder.run = run
        main()
    """)
    command = [sys.executable, "-c", stubborn, "run", "--graceful-shutdown-timeout=0"]
    env = {"WATCH_NAMESPACE": shop.namespace}
    with OperatorProcess(command, kubeconfig=sandbox.kubeconfig, env=env, cwd=shop.folder) as operator:
        operator.wait_until_ready().send_signal(signal.SIGTERM)
        assert operator.wait() == code
        assert [line["stuck"] for line in operator.find_logs("Could not stop in good order")] == [
            ["run"]
        ] * code
