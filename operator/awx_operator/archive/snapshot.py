"""Which Secrets and ConfigMaps an AWX refers to, and the snapshot of them that a backup holds."""

from awx_operator.archive.surroundings import surroundings_of
from awx_operator.core.cluster import Cluster, named
from awx_operator.core.findings import Finding, warning
from awx_operator.instance.situation import Situation
from awx_operator.manifests.backup_files import CORE_ENTRIES, Saved, Snapshot
from awx_operator.manifests.instance import image_fields
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.references import embedded_references

# Upstream names these entries of secrets.yml after their fields.
_FIELD_ENTRIES = (
    "route_tls_secret",
    "ingress_tls_secret",
    "ldap_cacert_secret",
    "bundle_cacert_secret",
    "ee_pull_credentials_secret",
    "image_pull_secret",
    "ldap_password_secret",
    "metrics_utility_secret",
)


def references(spec: AWXSpec) -> dict[tuple[str, str], str]:
    """By kind and name, the entry in secrets.yml. The four Secrets of the status are not among them."""
    names = [*spec.image_pull_secrets, *(host.tls_secret for host in spec.ingress_hosts)]
    found = {("Secret", name): name for name in names} | {
        key: key[1] for key in embedded_references(spec.model_dump())
    }
    found |= {("Secret", getattr(spec, field)): field for field in _FIELD_ENTRIES}
    return {key: entry for key, entry in found.items() if key[1] and key != ("ConfigMap", "kube-root-ca.crt")}


def take_snapshot(awx: Situation, cluster: Cluster) -> tuple[Snapshot, list[Finding]]:
    in_use, names = awx.secrets.status(), awx.instance.names
    around = surroundings_of(awx.resource, cluster)
    # A schedule's keys are left out: they must not lie in the backups that they lead to, or open.
    hops = (item.spec for item in around.companions if item.kind == "AWXMeshIngress")
    pulling = {
        name
        for hop in hops
        for name in (hop.get("image_pull_secret"), *(hop.get("image_pull_secrets") or []))
    }
    referred = {("Secret", name): name for name in sorted(filter(None, pulling))} | references(awx.spec)
    wanted = [
        *((("Secret", name), entry) for entry, name in in_use.items()),
        *((("Secret", name), name) for name in (names.receptor_ca, names.work_signing)),
        *referred.items(),
    ]
    secrets, config_maps, warnings = {}, [], []
    for ((kind, name), entry), found in zip(
        wanted, cluster.read([named(*key) for key, _ in wanted]), strict=True
    ):
        if not found:
            warnings.append(
                warning(f"{kind}Missing", f"{kind} {name} does not exist, so the backup lacks it")
            )
        elif kind == "ConfigMap":
            config_maps.append(Saved.of(found[0]))
        elif found[0].get("type") != "kubernetes.io/service-account-token":  # of no use in another cluster
            secrets[entry] = Saved.of(found[0])
    spec = (awx.resource.get("spec") or {}) | {field: in_use[entry] for field, entry in CORE_ENTRIES.items()}
    # The spec may already name the image, the key or the PostgreSQL of a change that is yet to be made.
    spec |= awx.postgres_fields
    if awx.state.migrated not in ("", awx.instance.images.awx):
        spec |= image_fields(awx.state.migrated)
    entry, in_effect = CORE_ENTRIES["secret_key_secret"], awx.live("Secret", awx.inputs.secret_key.name)
    if in_effect and entry in secrets:
        secrets[entry] = secrets[entry].model_copy(
            update={"data": secrets[entry].data | Saved.of(in_effect).data}
        )
    return Snapshot(awx.instance.name, spec, secrets, config_maps, around), warnings
