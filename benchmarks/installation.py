"""A cluster with the shipped CRDs and Role, and the AWX that is to be installed there under many names."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from awx_operator.demo.trial import AWX, Trial, wait_for
from benchmarks.contender import LONGEST_WAIT, Address, Contender, is_up_to_date
from kube_sandbox import Sandbox
from kube_sandbox.client import Object
from kube_sandbox.process import OperatorProcess


class Installation(Trial):
    def __init__(self, sandbox: Sandbox, contender: Contender, inputs: list[Object]) -> None:
        """`inputs` is one AWX, and the objects that it refers to."""
        super().__init__(sandbox)
        self.contender = contender
        for obj in inputs:
            placed = obj | {"metadata": obj["metadata"] | {"namespace": self.namespace}}
            if obj["kind"] == "AWX":
                self._resource = placed
            else:
                self.cluster.apply(placed)

    def start(self, *flags: str) -> OperatorProcess:
        kubeconfig = self.sandbox.kubeconfig_for(self.namespace, self.account)
        return self.contender.start(kubeconfig, self.namespace, *flags)

    def address(self, name: str) -> Address:
        return (*AWX, name, self.namespace)

    def create(self, name: str, labels: Mapping[str, str] | None = None, *, node_port: bool = True) -> None:
        """Only one Service can have the resource's own node port."""
        spec = {k: v for k, v in self._resource["spec"].items() if node_port or k != "nodeport_port"}
        metadata = self._resource["metadata"] | {"name": name} | ({"labels": labels} if labels else {})
        self.cluster.create(self._resource | {"metadata": metadata, "spec": spec})

    def wait_until_up(self, operator: OperatorProcess, kind: str = "AWX", interval: float = 0.02) -> None:
        def all_up() -> bool:
            return all(map(is_up_to_date, self.cluster.list(AWX[0], kind, self.namespace)))

        wait_for(operator, f"every {kind} was up", all_up, LONGEST_WAIT, interval)

    def settle(self, operator: OperatorProcess) -> None:
        self.contender.wait_until_idle(operator)
        self.wait_until_up(operator, interval=0.5)
        self.contender.wait_until_idle(operator)

    def edit(self, name: str) -> Callable[[], bool]:
        """Ask for one more web replica. Returns a test of whether that has been served."""

        def replicas() -> int:
            return int((self.get("apps/v1", "Deployment", f"{name}-web") or {})["spec"]["replicas"])

        wanted = replicas() + 1
        self.cluster.patch(*self.address(name), {"spec": {"web_replicas": wanted}})
        return lambda: replicas() == wanted


@contextmanager
def fresh_installation(contender: Contender, inputs: list[Object]) -> Iterator[Installation]:
    with Sandbox() as sandbox:
        yield Installation(sandbox, contender, inputs)
