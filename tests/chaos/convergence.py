"""Whether the cluster has come to rest where the user's actions should have led it."""

from awx_operator.cli.preview import offline
from awx_operator.cli.preview.rehearsal import rehearse
from awx_operator.cli.preview.selection import playable
from awx_operator.cli.preview.stage import Stage, key_of
from awx_operator.core.objects import condition, is_finished, is_terminating, name_of, owned_by
from awx_operator.diagnosis.workloads import is_rolled_out
from awx_operator.spec.environment import Environment
from chaos.violation import CONVERGENCE, FINALIZER, Violation

_KINDS = ("Deployment", "StatefulSet", "Service", "Ingress", "ConfigMap", "Secret")
_KINDS += ("ServiceAccount", "Role", "RoleBinding")
# The API server fills in defaults elsewhere. Here, a key too many is one that should have been pruned.
_EXACT = ("labels", "annotations", "data")
_BOOKKEEPING = ("/applied", "deployment.kubernetes.io/revision")
_SHARED = ("Secret", "redhat-operators-pull-secret")


def unsettled_resources(site, wanted):
    """`wanted` has the names that should exist, by kind."""
    for kind, names in wanted.items():
        live = {name_of(item): item for item in site.list(kind)}
        for name in sorted(names - live.keys()):
            yield Violation(CONVERGENCE, f"{kind} {name} does not exist")
        for name, item in live.items():
            if is_terminating(item):
                yield Violation(
                    FINALIZER, f"{kind} {name} keeps {item['metadata']['finalizers']}: {why(item)}"
                )
            elif name not in names:
                yield Violation(CONVERGENCE, f"{kind} {name} should not exist")
            elif (condition(item, "Ready") or {}).get("observedGeneration") != item["metadata"]["generation"]:
                yield Violation(CONVERGENCE, f"{kind} {name} is not Ready at its generation: {why(item)}")


def unsettled_objects(site, wishes):
    live = {key_of(item): item for kind in _KINDS for item in site.list(kind)}
    expected = {_SHARED}
    for awx in site.list("AWX"):
        spec = wishes[name_of(awx)].spec
        if wrong := [key for key, value in spec.items() if awx["spec"].get(key) != value]:
            yield Violation(CONVERGENCE, f"AWX {name_of(awx)} has lost what was asked of {wrong}")
        for key, wanted in _rendered(awx, live, site.namespace).items():
            expected.add(key)
            for problem in _problems(wanted, live.get(key), awx):
                yield Violation(CONVERGENCE, f"{' '.join(key)} {problem}")
    for key, item in live.items():
        is_turn = key[1].endswith("-operation")
        if key not in expected and (item["metadata"].get("ownerReferences") or is_turn):
            yield Violation(CONVERGENCE, f"{' '.join(key)} is left over")
    for job in site.list("Job"):
        if not is_finished(job):
            yield Violation(CONVERGENCE, f"Job {name_of(job)} has not ended")


def _rendered(awx, live, namespace):
    """As `awx-operator render` does, given the generated Secrets, and before it masks values."""
    generated = [
        item
        for (kind, _), item in live.items()
        if kind == "Secret" and "ownerReferences" not in item["metadata"]
    ]
    stage = Stage(offline.Nowhere(namespace), generated)
    for finding in rehearse(playable([awx], namespace), stage, lambda _: Environment({})):
        if finding.severity != "warning":
            raise Violation(CONVERGENCE, f"render refuses what is Ready: {finding.message}")
    manifests = (effect.manifest for effect in stage.effects.values() if effect.manifest)
    return {key_of(item): item for item in manifests if item["kind"] in _KINDS and key_of(item) != _SHARED}


def _problems(wanted, live, awx):
    if live is None or is_terminating(live):
        yield "is absent"
        return
    if not owned_by(live, awx):
        yield "is not owned by its AWX"
    if live["kind"] in ("Deployment", "StatefulSet") and not is_rolled_out(live):
        yield "is not rolled out"
    if not name_of(live).endswith("-operator-state"):  # a record of its history, which render has not had
        yield from (f"differs from render at {path}" for path in differences(wanted, live))


def differences(wanted, live, path=""):
    """The paths at which `live` is not as wanted."""
    if isinstance(wanted, dict) and isinstance(live, dict | None):
        live = live or {}
        exact = [key for key in _EXACT if key in live]
        if path.rpartition(".")[2] in _EXACT:
            exact = [key for key in live if not key.endswith(_BOOKKEEPING)]
        for key in dict.fromkeys([*wanted, *exact]):
            absent = {} if key in _EXACT else None
            yield from differences(wanted.get(key, absent), live.get(key), f"{path}.{key}")
    elif isinstance(wanted, list) and isinstance(live, list) and len(wanted) == len(live):
        for index, pair in enumerate(zip(wanted, live, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif wanted != live and (wanted or live is not None):  # the server drops empty values
        yield path


def why(resource):
    found = condition(resource, "Stalled") or condition(resource, "Reconciling") or {}
    return f"{found.get('reason', 'no reason')}: {found.get('message', '')}"
