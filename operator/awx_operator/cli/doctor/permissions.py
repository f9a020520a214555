"""May the operator do its work? Before the install: may you install it?"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from awx_operator.cli import output
from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.cli.live.api import PARALLEL_REQUESTS, Api
from awx_operator.cli.live.manager import Manager
from awx_operator.core.objects import Object
from awx_operator.spec.crd import GROUP, KINDS

_KEEP = "get list watch create patch"
_MANAGE = f"{_KEEP} delete"
# By group, resources and verbs. AWX's own Role is among them: an account can grant only what it holds.
OPERATOR_NEEDS = [
    (GROUP, " ".join(kind.plural for kind in KINDS), "get list watch patch"),
    (GROUP, " ".join(f"{kind.plural}/status" for kind in KINDS), "patch"),
    (GROUP, "awxs awxbackups", "create"),
    ("", "configmaps persistentvolumeclaims secrets serviceaccounts services", _MANAGE),
    ("", "pods", f"{_MANAGE} update"),
    ("", "pods/log", "get"),
    ("", "pods/attach pods/exec", "create"),
    ("", "events", "list create patch"),
    ("apps", "deployments statefulsets", _MANAGE),
    ("batch", "cronjobs jobs", _KEEP),
    ("rbac.authorization.k8s.io", "roles rolebindings", _KEEP),
    ("networking.k8s.io", "ingresses", _MANAGE),
    ("route.openshift.io", "routes", _MANAGE),
]
_LEASE_NEEDS = [("coordination.k8s.io", "leases", "get create update")]
# A shard also keeps a Lease for each of its resources.
_SHARD_NEEDS = [("coordination.k8s.io", "leases", "get list create update delete")]
_INSTALLER_NEEDS = [
    ("apps", "deployments", "create"),
    ("", "serviceaccounts", "create"),
    ("rbac.authorization.k8s.io", "roles rolebindings", "create"),
]
_CLUSTER_NEEDS = [
    ("apiextensions.k8s.io", "customresourcedefinitions", "create"),
    ("rbac.authorization.k8s.io", "clusterroles clusterrolebindings", "create"),
]
_NAMED_RESOURCES = 6


class Right(NamedTuple):
    group: str
    resource: str
    verb: str
    namespace: str


def rights(needs: list[tuple[str, str, str]], namespace: str) -> list[Right]:
    return [
        Right(group, resource, verb, namespace)
        for group, resources, verbs in needs
        for resource in resources.split()
        for verb in verbs.split()
    ]


def check_permissions(subject: Subject) -> Iterator[Result]:
    api, managers = subject.api, subject.operators.all
    if not managers:
        denied = _denied(api, [*rights(_INSTALLER_NEEDS, api.namespace), *rights(_CLUSTER_NEEDS, "")], {})
        if denied:
            yield Result("warning", f"you may not {denied}, so someone else must install the operator")
        else:
            yield Result("ok", "you may install the operator")
    # Shards usually share one account.
    accounts: dict[tuple[str, str], list[Right]] = {}
    for manager in [manager for manager in managers if not manager.is_stopped] or managers:
        accounts.setdefault((manager.namespace, manager.account), []).extend(_needs(api, manager))
    for (namespace, account), needed in accounts.items():
        yield _of_account(api, namespace, account, list(dict.fromkeys(needed)))


def _needs(api: Api, manager: Manager) -> list[Right]:
    work = [right for right in rights(OPERATOR_NEEDS, api.namespace) if right.group in api.api_groups()]
    leases = _SHARD_NEEDS if manager.is_shard else _LEASE_NEEDS if manager.elects_leader else []
    return [*work, *rights(leases, manager.lease_namespace)]


def _of_account(api: Api, namespace: str, name: str, needed: list[Right]) -> Result:
    account = {
        "user": f"system:serviceaccount:{namespace}:{name}",
        "groups": ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{namespace}"],
    }
    if denied := _denied(api, needed, account):
        return Result("failed", f"service account {name} may not {denied}; apply its Roles again")
    return Result("ok", f"service account {name} has the {len(needed)} rights that it needs")


def _denied(api: Api, needed: list[Right], account: Object) -> str:
    """Without an account, for the caller."""
    reviews = f"/apis/authorization.k8s.io/v1/{'' if account else 'self'}subjectaccessreviews"

    def is_allowed(right: Right) -> bool:
        resource, _, subresource = right.resource.partition("/")
        attributes = right._asdict() | {"resource": resource, "subresource": subresource}
        review = api.call("POST", reviews, {"spec": {"resourceAttributes": attributes, **account}})
        return bool(review["status"]["allowed"])

    verbs: dict[str, list[str]] = {}
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        for right, allowed in zip(needed, pool.map(is_allowed, needed), strict=True):
            if not allowed:
                verbs.setdefault(right.resource, []).append(right.verb)
    phrases = [f"{'/'.join(denied)} {resource}" for resource, denied in verbs.items()]
    return output.listed(phrases, _NAMED_RESOURCES)
