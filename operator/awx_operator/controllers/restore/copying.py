"""Whether a restore makes a copy of an instance, which must then start held."""

from awx_operator.archive.origin import origin_of
from awx_operator.archive.restoration import Restoration, core_secret_names, kept_secrets
from awx_operator.core.cluster import read_one
from awx_operator.core.objects import Object, label, secret_values
from awx_operator.instance.lock import kept_name
from awx_operator.manifests.addresses import addresses_in
from awx_operator.manifests.backup_files import CORE_ENTRIES
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.spec.annotations import COPY_OF, HOLD, CopyOf, Hold

_KEY = "secret_key_secret"


def copy_marks(restore: Object, plan: Restoration, origin: str) -> dict[str, str]:
    """The AWX's annotations; none if it is the instance that the backup came from."""
    snapshot = plan.snapshot
    is_home = origin == origin_of(restore, plan.cluster) if origin else _has_the_backups_key(restore, plan)
    if plan.only_data or (is_home and snapshot.name in ("", plan.name)):
        return {}
    own = addresses_in(plan.live.get("spec") or {}) if plan.live and plan.in_place else []
    addresses = [item for item in addresses_in(snapshot.spec) if item not in own]
    copy_of = CopyOf(namespace=origin.partition("/")[0], name=snapshot.name, addresses=addresses)
    return {HOLD: Hold.ALL.value, COPY_OF: copy_of.model_dump_json()}


def _has_the_backups_key(restore: Object, plan: Restoration) -> bool:
    """As the AWX was before this restore, whose switch may have been cut short."""
    if not plan.live or not plan.in_place:
        return False
    name = core_secret_names(plan.live, _KEY)[0]
    live, kept = (read_one(plan.cluster, "Secret", item) for item in (name, kept_name(plan.name)))
    values = secret_values(live) if live else {}
    if kept and label(kept, OPERATION_LABEL) == restore["metadata"]["uid"]:
        replaced = kept_secrets(kept, plan.cluster).get(name)
        values = replaced.values if replaced else values
    return values.get("secret_key") == plan.snapshot.secrets[CORE_ENTRIES[_KEY]].values.get("secret_key")
