"""A role of 20 stock kubernetes.core tasks, under an operator and under plain ansible-playbook."""

from dataclasses import dataclass
from pathlib import Path

from awx_operator.demo.trial import wait_for
from benchmarks.contender import Contender, is_up_to_date
from benchmarks.meter import Result, repeat
from benchmarks.plain import PlainAnsible
from benchmarks.reconcile import unchanged_reconcile
from kube_sandbox import Sandbox

CONTENT = Path(__file__).with_name("stock")
SHOP = ("bench.example.com/v1", "Shop")


@dataclass
class StockResults:
    tasks: int | None
    runtime: Result
    plain: Result


def measure_stock_role(sandbox: Sandbox, contender: Contender, repetitions: int) -> StockResults:
    sandbox.client.install_crds(CONTENT / "crd.yaml")
    namespace = sandbox.create_namespace("stock")
    meta = {"name": "shop", "namespace": namespace}
    shop = (*SHOP, meta["name"], namespace)
    with contender.start(sandbox.kubeconfig, namespace, content=CONTENT) as operator:
        sandbox.client.create({"apiVersion": SHOP[0], "kind": SHOP[1], "metadata": meta})
        wait_for(operator, "the role had run", lambda: is_up_to_date(sandbox.client.get(*shop)), timeout=600)
        for _ in range(4):  # its own writes start further runs
            contender.wait_until_idle(operator)
        runtime = repeat(
            sandbox, repetitions, lambda meter: unchanged_reconcile(meter, contender, operator, shop)
        )
        tasks = contender.tasks_of_last_run(operator)

    ansible = PlainAnsible(sandbox)

    def run_plainly() -> None:
        ansible.run(CONTENT / "playbook.yml", {"ansible_operator_meta": meta})

    plain = repeat(sandbox, repetitions, lambda meter: meter.measure(ansible, run_plainly))
    return StockResults(tasks, runtime, plain)
