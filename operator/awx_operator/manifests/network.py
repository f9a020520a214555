"""The Service, and the Ingress or Route in front of it."""

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.settings import HTTP_PORT, HTTPS_PORT

_CLOSED = "awx.ansible.com/closed"


def is_closed(live: Object | None) -> bool:
    return bool(live and _CLOSED in live["spec"].get("selector", {}))


def service(instance: Instance, *, closed: bool = False) -> Object:
    """A closed one selects no pod."""
    spec = instance.spec
    port: Object = {"name": "http", "port": 80, "targetPort": HTTP_PORT, "protocol": "TCP"}
    body: Object = {
        "type": spec.service_type,
        "selector": instance.selector(instance.names.web) | ({_CLOSED: "true"} if closed else {}),
        "ports": [port],
    }
    if spec.service_type == "NodePort" and spec.nodeport_port:
        port["nodePort"] = spec.nodeport_port
    if spec.service_type == "LoadBalancer":
        port |= {"name": spec.loadbalancer_protocol, "port": spec.loadbalancer_port}
        body |= present(loadBalancerClass=spec.loadbalancer_class, loadBalancerIP=spec.loadbalancer_ip)
        body |= present(loadBalancerSourceRanges=spec.loadbalancer_source_ranges)
    if spec.ingress_type == "HTTPRoute":  # A Gateway need not let websockets through otherwise.
        port["appProtocol"] = "kubernetes.io/ws"
    if spec.passthrough_route:
        unrelated = [port] if port["name"] != "https" and port["port"] != 443 else []
        body["ports"] = [
            *unrelated,
            {"name": "https", "port": 443, "targetPort": HTTPS_PORT, "protocol": "TCP"},
        ]
    labels = instance.labels | spec.service_labels
    return manifest("Service", instance.names.service, labels, spec.service_annotations, spec=body)


def ingress_path(path: str, path_type: str, service_name: str, port: int) -> Object:
    return {
        "path": path,
        "pathType": path_type,
        "backend": {"service": {"name": service_name, "port": {"number": port}}},
    }


def ingress(instance: Instance) -> Object:
    spec = instance.spec
    # Some load balancers match the path as a pattern, and need the final `*`.
    is_pattern = spec.ingress_path.endswith("*") and spec.ingress_path_type == "ImplementationSpecific"
    paths, annotations = [spec.ingress_path if is_pattern else spec.url_prefix or "/"], {}
    if spec.ingress_controller.lower() == "contour":
        paths.append(f"{spec.url_prefix}/websocket")
        annotations = {"projectcontour.io/websocket-routes": paths[-1]}
        # The API refuses a class annotation that differs from the field.
        annotations["kubernetes.io/ingress.class"] = spec.ingress_class_name or "contour"
    port = spec.loadbalancer_port if spec.service_type == "LoadBalancer" else 80
    http = {
        "paths": [ingress_path(path, spec.ingress_path_type, instance.names.service, port) for path in paths]
    }
    body = present(
        ingressClassName=spec.ingress_class_name,
        rules=[present(host=host.hostname, http=http) for host in spec.hosts],
        tls=[
            present(hosts=[host.hostname] if host.hostname else [], secretName=host.tls_secret)
            for host in spec.hosts
            if host.tls_secret
        ],
    )
    annotations |= spec.ingress_annotations
    return manifest(
        "Ingress",
        instance.names.ingress,
        instance.labels,
        annotations,
        api_version=spec.ingress_api_version,
        spec=body,
    )


def route_body(host: str, service_name: str, port_name: str, tls: Object) -> Object:
    return present(
        host=host,
        to={"kind": "Service", "name": service_name, "weight": 100},
        port={"targetPort": port_name},
        tls=tls,
        wildcardPolicy="None",
    )


def route(instance: Instance, certificate: Secret | None) -> Object:
    spec = instance.spec
    tls = {
        "termination": spec.route_tls_termination_mechanism.lower(),
        "insecureEdgeTerminationPolicy": "Redirect",
    }
    if certificate and not spec.passthrough_route:
        tls |= present(
            key=certificate.text("tls.key"),
            certificate=certificate.text("tls.crt"),
            caCertificate=certificate.text("ca.crt"),
        )
    port_name = service(instance)["spec"]["ports"][-1]["name"]
    body = route_body(spec.route_host, instance.names.service, port_name, tls)
    return manifest(
        "Route",
        instance.name,
        instance.labels,
        spec.route_annotations,
        api_version=spec.route_api_version,
        spec=body,
    )


def route_host(live_route: Object | None) -> str:
    """The host that the router admitted, if it has spoken."""
    admissions = (live_route or {}).get("status", {}).get("ingress") or [{}]
    return str(admissions[0].get("host", ""))


def url(instance: Instance, live_route: Object | None) -> str:
    spec = instance.spec
    if spec.ingress_type == "Route" and (host := route_host(live_route) or spec.route_host):
        return f"https://{host}"
    first = spec.hosts[0]
    if spec.ingress_type == "HTTPRoute" and first.hostname:
        is_plain = all(item.sectionName == "http" or item.port == 80 for item in spec.gateway_parent_refs)
        return f"{'http' if is_plain else 'https'}://{first.hostname}{spec.url_prefix}"
    if spec.ingress_type == "Ingress" and first.hostname:
        return f"{'https' if first.tls_secret else 'http'}://{first.hostname}{spec.url_prefix}"
    return ""
