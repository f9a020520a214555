"""Warnings for AWX fields that are set, but do nothing or cannot work without another one."""

from collections.abc import Iterator

from awx_operator.core.findings import Finding, warning
from awx_operator.spec.awx import AWXSpec


def unused_fields(spec: AWXSpec, *, managed_database: bool, openshift: bool) -> Iterator[Finding]:
    changed = {
        name for name in spec.model_fields_set if getattr(spec, name) != AWXSpec.model_fields[name].default
    }

    def starting(*prefixes: str) -> set[str]:
        return {name for name in changed if name.startswith(prefixes)}

    client_side = starting("postgres_keepalives", "postgres_configuration_secret", "postgres_image")
    is_gateway = spec.ingress_type == "HTTPRoute"
    of_gateway = ["ingress_hosts", "hostname"] if is_gateway else []
    own_claim = spec.projects_persistence and not spec.projects_existing_claim
    needs: list[tuple[set[str], object, str]] = [
        ({"image_version"}, spec.image, "without image"),
        ({"redis_image_version"}, spec.redis_image, "without redis_image"),
        ({"postgres_image_version"}, spec.postgres_image, "without postgres_image"),
        ({"postgres_image"}, spec.postgres_image_version, "without postgres_image_version"),
        ({"init_container_image_version"}, spec.init_container_image, "without init_container_image"),
        ({"init_container_image"}, spec.init_container_image_version, "without init_container_image_version"),
        ({"image_pull_secrets"}, not spec.image_pull_secret, "beside image_pull_secret"),
        ({"nodeport_port"}, spec.service_type == "NodePort", "unless service_type is NodePort"),
        (
            starting("loadbalancer_"),
            spec.service_type == "LoadBalancer",
            "unless service_type is LoadBalancer",
        ),
        (
            starting("ingress_", "hostname") - {"ingress_type", "ingress_path", *of_gateway},
            spec.ingress_type == "Ingress",
            "unless ingress_type is Ingress",
        ),
        (starting("gateway_"), is_gateway, "unless ingress_type is HTTPRoute"),
        (
            {"ingress_hosts"},
            not is_gateway or not any(host.tls_secret for host in spec.ingress_hosts),
            "on TLS with an HTTPRoute; give the certificate to the Gateway",
        ),
        ({"hostname", "ingress_tls_secret"}, not spec.ingress_hosts, "beside ingress_hosts"),
        (
            starting("route_"),
            spec.ingress_type == "Route" or spec.web_ends_tls,
            "unless ingress_type is Route",
        ),
        ({"projects_existing_claim"}, spec.projects_persistence, "without projects_persistence"),
        (starting("projects_storage_"), own_claim, "unless the operator makes the projects claim"),
        ({"web_replicas"}, spec.web_manage_replicas, "while web_manage_replicas is false"),
        ({"task_replicas"}, spec.task_manage_replicas, "while task_manage_replicas is false"),
        (starting("postgres_") - client_side, managed_database, "on a database that is not managed"),
        (starting("postgres_init_"), spec.postgres_data_volume_init, "without postgres_data_volume_init"),
        ({"postgres_data_volume_init"}, not openshift, "on OpenShift"),
        (
            starting("metrics_utility_"),
            spec.metrics_utility_enabled or spec.metrics_utility_console_enabled,
            "without metrics_utility_enabled",
        ),
    ]
    for fields, satisfied, when in needs:
        if not satisfied and (unused := sorted(fields & changed)):
            verb = "has" if len(unused) == 1 else "have"
            yield warning("FieldIgnored", f"{', '.join(unused)} {verb} no effect {when}")
    if spec.task_readiness_period and spec.task_readiness_timeout <= 1:
        message = (
            "The task readiness probe takes several seconds, so it cannot pass; raise task_readiness_timeout"
        )
        yield warning("ProbeTooShort", message)
