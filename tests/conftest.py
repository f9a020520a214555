"""Fixtures for every test. Each pytest worker has one sandbox, and each test its own namespace."""

from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from kube_sandbox import Sandbox
from kube_sandbox.process import OperatorProcess
from kube_sandbox.relay import Relay
from support.paths import SHARED
from support.postgres import running_server

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

pytest_plugins = ["support.commands"]
OPERATORS = pytest.StashKey[list[OperatorProcess]]()


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def cluster(sandbox):
    return sandbox.client


@pytest.fixture
def namespace(sandbox):
    name = sandbox.create_namespace()
    yield name
    # Frees its node ports, and keeps its resources from a later operator that watches every namespace.
    sandbox.client.delete("v1", "Namespace", name)


@pytest.fixture
def relay(sandbox):
    with Relay(sandbox) as relay:
        yield relay


@pytest.fixture
def start_operator(request, sandbox, namespace):
    """Start an operator on the test's namespace, as the administrator unless `kubeconfig` is given."""
    with ExitStack() as stack:

        def start(command, *, kubeconfig=sandbox.kubeconfig, env=None, cwd=None, wait=True):
            env = {"WATCH_NAMESPACE": namespace, **(env or {})}
            operator = stack.enter_context(OperatorProcess(command, kubeconfig=kubeconfig, env=env, cwd=cwd))
            request.node.stash.setdefault(OPERATORS, []).append(operator)
            return operator.wait_until_ready() if wait else operator

        yield start


@pytest.fixture(scope="session")
def server():
    with running_server() as server:
        yield server


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs upstream's recorded material in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for operator in item.stash.get(OPERATORS, []):
            report.sections.append((f"Output of operator {operator.pid}", operator.tail(200)))
    return report
