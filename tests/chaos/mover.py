"""Takes objects away and brings them back, as Velero, a copy or `kubectl replace --force` would."""

import copy
from contextlib import contextmanager

from awx_operator.core.objects import is_terminating, name_of
from chaos.violation import FINALIZER, Violation
from kube_sandbox.errors import ApiError

RESOURCES = ("AWX", "AWXBackup", "AWXBackupSchedule", "AWXRestore")
# In Velero's order, these come first. Jobs and pods do not come back.
_FIRST = ("PersistentVolumeClaim", "Secret", "ConfigMap", "ServiceAccount")
_OTHERS = ("Deployment", "StatefulSet", "Service", "Role", "RoleBinding")
_METADATA_KEPT = ("name", "labels", "annotations", "finalizers")
_ASSIGNED = ("clusterIP", "clusterIPs", "volumeName")
_SECONDS_TO_GO = 90


def stripped(item):
    """Without status, uid, owners, managers, and whatever else the cluster has assigned."""
    bare = copy.deepcopy({key: value for key, value in item.items() if key != "status"})
    bare["metadata"] = {key: value for key, value in bare["metadata"].items() if key in _METADATA_KEPT}
    for field in _ASSIGNED:
        if bare.get("spec", {}).get(field) not in (None, "None", ["None"]):  # headless stays headless
            del bare["spec"][field]
    return bare


class Mover:
    def __init__(self, site, dice):
        self._site, self._dice = site, dice

    def snapshot(self, tenant):
        later = self._dice.sample([*RESOURCES, *_OTHERS], len(RESOURCES + _OTHERS))
        return [item for kind in (*_FIRST, *later) for item in tenant.list(kind) if not is_terminating(item)]

    def bring_back(self, tenant, items):
        """The operator is at work meanwhile, and what it has made already is left as it is."""
        for item in items:
            with _unless(409):
                tenant.client.create(stripped(item), tenant.namespace)
            if item["kind"] in RESOURCES:
                self._site.sleep(self._dice.choice([0, 0, 0, 0.5]))

    def replace(self, tenant, items, successors):
        for item in items:
            tenant.delete(item["kind"], name_of(item))
        for item in items:
            self._await(f"{item['kind']} {name_of(item)}", lambda item=item: _is_gone(tenant, item))
        self.bring_back(tenant, successors)

    def lose(self, tenant):
        """Its volumes are retained. No finalizer gets to run, as when a cluster is lost."""

        def is_gone():
            for backup in tenant.list("AWXBackup"):
                with _unless(404):
                    tenant.patch("AWXBackup", name_of(backup), {"metadata": {"finalizers": None}})
            return not tenant.client.get("v1", "Namespace", tenant.namespace)

        tenant.client.delete("v1", "Namespace", tenant.namespace)
        self._await(f"namespace {tenant.namespace}", is_gone)

    def _await(self, what, is_gone):
        if not self._site.wait_until(is_gone, _SECONDS_TO_GO, 0.2):
            raise Violation(FINALIZER, f"{what} does not go")


def _is_gone(tenant, item):
    live = tenant.get(item["kind"], name_of(item))
    return not live or live["metadata"]["uid"] != item["metadata"]["uid"]


@contextmanager
def _unless(status):
    try:
        yield
    except ApiError as error:
        if error.status != status:
            raise
