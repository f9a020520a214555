"""How a hop node's objects are known when they come back without owners: upstream's have no labels."""

from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.objects import Object, name_of
from awx_operator.manifests.receptor import MESH_PORT


def looks_like_a_hops(cluster: Cluster, live: Object) -> bool:
    name, spec = name_of(live), live.get("spec") or {}
    match live["kind"]:
        case "ConfigMap":
            return "receptor_conf" in (live.get("data") or {})
        case "Deployment":
            return any(
                item["name"].endswith("-mesh-ingress") for item in spec["template"]["spec"]["containers"]
            )
        case "ServiceAccount":  # which has no looks of its own
            settings = read_one(cluster, "ConfigMap", f"{name}-receptor-config")
            return bool(settings and looks_like_a_hops(cluster, settings))
        case "Route":
            return (spec["to"]["name"], spec.get("port")) == (name, {"targetPort": "ws"})
    return str(MESH_PORT) in str(spec)
