"""A role of 20 stock kubernetes.core tasks, under the runtime and under plain ansible-playbook."""

import sys
from dataclasses import dataclass
from pathlib import Path

from awx_operator.demo.trial import wait_until_idle
from benchmarks.meter import Result, repeat
from benchmarks.plain import PlainAnsible
from benchmarks.reconcile import tasks_of_last_run, unchanged_reconcile
from kube_sandbox import Sandbox
from kube_sandbox.process import OperatorProcess

CONTENT = Path(__file__).with_name("stock")
SHOP = ("bench.example.com/v1", "Shop")


@dataclass
class StockResults:
    tasks: int
    runtime: Result
    plain: Result


def measure_stock_role(sandbox: Sandbox, repetitions: int) -> StockResults:
    sandbox.client.install_crds(CONTENT / "crd.yaml")
    namespace = sandbox.create_namespace("stock")
    meta = {"name": "shop", "namespace": namespace}
    with OperatorProcess(
        [sys.executable, "-m", "ansible_operator", "run", "--zap-log-level=debug"],
        kubeconfig=sandbox.kubeconfig,
        env={"WATCH_NAMESPACE": namespace},
        cwd=CONTENT,
    ) as operator:
        operator.wait_until_ready()
        sandbox.client.create({"apiVersion": SHOP[0], "kind": SHOP[1], "metadata": meta})
        operator.wait_for_log("Run finished", outcome="succeeded", timeout=300)
        wait_until_idle(operator, quiet=2)
        shop = (*SHOP, meta["name"], namespace)
        runtime = repeat(sandbox, repetitions, lambda meter: unchanged_reconcile(meter, operator, shop))
        tasks = tasks_of_last_run(operator)

    ansible = PlainAnsible(sandbox)

    def run_plainly() -> None:
        ansible.run(CONTENT / "playbook.yml", {"ansible_operator_meta": meta})

    plain = repeat(sandbox, repetitions, lambda meter: meter.measure(ansible, run_plainly))
    return StockResults(tasks, runtime, plain)
