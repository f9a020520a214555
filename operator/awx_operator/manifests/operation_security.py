"""As whom the pods of backups and restores run, and which group their volume gets."""

from awx_operator.core.objects import Object, present
from awx_operator.manifests.instance import POSTGRES_USER_ID, Instance

_RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def runs_as_any_user(postgres_image: str) -> bool:
    """People choose another image, which runs as root, where the volume admits no other user."""
    return "sclorg/" in postgres_image


def container_security(instance: Instance, *, any_user_will_do: bool) -> Object:
    """The database's own, over one that passes Pod Security `restricted`, if the image can run so."""
    of_pod, given = instance.spec.security_context_settings, instance.spec.postgres_security_context_settings
    asked = of_pod | given
    if asked.get("runAsUser") == 0:
        return given | ({"runAsNonRoot": False} if asked.get("runAsNonRoot") else {})
    must_leave_root = asked.get("runAsNonRoot") and "runAsUser" not in asked
    if given.get("privileged") or not (any_user_will_do or must_leave_root):
        return given
    return _RESTRICTED | ({} if instance.openshift else {"runAsUser": POSTGRES_USER_ID}) | given


def with_groups(security: Object, instance: Instance, postgres_image: str, *, may_regroup: bool) -> Object:
    """An fsGroup has the kubelet change every file, which some storage refuses. Membership does not."""
    if instance.openshift:
        return security
    chosen, inherited = instance.volume_group, security.get("fsGroup")
    group = inherited if chosen == POSTGRES_USER_ID and inherited is not None else chosen
    others = {key: value for key, value in security.items() if key != "fsGroup"}
    if may_regroup and group is not None:
        others = {"fsGroup": group, "fsGroupChangePolicy": "OnRootMismatch"} | others
    else:
        others.pop("fsGroupChangePolicy", None)
    # Earlier backups may have any of these, and what root dumps must be read by the upload.
    wanted = [POSTGRES_USER_ID, chosen, inherited, *([] if runs_as_any_user(postgres_image) else [0])]
    given = security.get("supplementalGroups")
    groups = list(given) if isinstance(given, list) else []
    for number in wanted:
        if number not in (None, others.get("fsGroup"), *groups):
            groups.append(number)
    return others | present(supplementalGroups=groups)
