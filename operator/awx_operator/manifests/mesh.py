"""The objects of an AWXMeshIngress."""

from dataclasses import dataclass

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests import receptor
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.names import Names
from awx_operator.manifests.network import ingress_path, route_body
from awx_operator.manifests.parts import (
    checksum,
    config_volume,
    empty_volume,
    mount,
    pull_secrets,
    shell,
    variables,
)
from awx_operator.manifests.receptor import MESH_PORT
from awx_operator.spec.mesh_ingress import MeshIngressSpec


def job_labels(name: str) -> dict[str, str]:
    return {"awx.ansible.com/mesh-ingress": name}


def registration_job(awx: Jobs, image: str, name: str, host: str) -> Object:
    env = variables(NODE=name, PORT=str(MESH_PORT), EXTERNAL_HOST=host)
    container = awx.manage_container("register", "register-hop.sh", env, image)
    return _job(awx, name, container)


def removal_job(awx: Jobs, image: str, name: str) -> Object:
    container = awx.manage_container("deregister", "deregister-hop.sh", variables(NODE=name), image)
    return _job(awx, name, container)


def _job(awx: Jobs, name: str, container: Object) -> Object:
    """Only its pod has the instance's labels, by which network policies let it reach the database."""
    purpose = container["name"]
    job = awx.short_job(Names(name).short(purpose), purpose, container, job_labels(name))
    pod = job["spec"]["template"]["metadata"]
    pod["labels"] = pod["labels"] | awx.instance.member_labels
    return job


@dataclass(frozen=True)
class Hop:
    name: str
    spec: MeshIngressSpec

    @property
    def selector(self) -> dict[str, str]:
        return {f"{LABEL}name": self.name}

    def ingress(self) -> Object:
        spec = self.spec
        passthrough = {"nginx.ingress.kubernetes.io/ssl-passthrough": "true"}
        annotations = (
            passthrough if spec.ingress_controller.lower() == "nginx" else {}
        ) | spec.ingress_annotations
        rule = {
            "host": spec.external_hostname,
            "http": {"paths": [ingress_path("/", "Prefix", self.name, MESH_PORT)]},
        }
        body = present(ingressClassName=spec.ingress_class_name, rules=[rule])
        return manifest(
            "Ingress", self.name, None, annotations, api_version=spec.ingress_api_version, spec=body
        )

    def traefik_route(self, api_version: str) -> Object:
        rule = {
            "match": f"HostSNI(`{self.spec.external_hostname}`)",
            "services": [{"name": self.name, "port": MESH_PORT}],
        }
        body = {"entryPoints": ["websecure"], "routes": [rule], "tls": {"passthrough": True}}
        return manifest(
            "IngressRouteTCP",
            self.name,
            None,
            self.spec.ingress_annotations,
            api_version=api_version,
            spec=body,
        )

    def route(self) -> Object:
        tls = {"termination": "passthrough", "insecureEdgeTerminationPolicy": "None"}
        annotations = {"openshift.io/host.generated": "true"} | self.spec.route_annotations
        return manifest(
            "Route",
            self.name,
            None,
            annotations,
            spec=route_body(self.spec.external_hostname, self.name, "ws", tls),
        )

    def service(self) -> Object:
        port = {"name": "ws", "port": MESH_PORT, "targetPort": MESH_PORT, "protocol": "TCP"}
        return manifest(
            "Service", self.name, spec={"type": "ClusterIP", "selector": self.selector, "ports": [port]}
        )

    def config_map(self) -> Object:
        data = {"receptor_conf": receptor.hop_node_config(self.name)}
        return manifest("ConfigMap", f"{self.name}-receptor-config", data=data)

    def deployment(self, awx: Jobs, host: str) -> Object:
        spec, short, authority = self.spec, Names(self.name).short, awx.inputs.receptor_ca
        more_names = [
            f"{kind}={value}"
            for kind, value in (("dnsname", host), ("ipaddress", spec.external_ipaddress))
            if value
        ]
        container = awx.container(
            short("mesh-ingress"),
            awx.instance.images.control_plane,
            None,
            args=shell(
                receptor.certificate_script(self.name, more_names),
                "exec receptor --config /etc/receptor/receptor.conf",
            ),
            mounts=[
                mount(short("receptor-config"), "/etc/receptor/receptor.conf") | {"subPath": "receptor.conf"},
                mount(short("receptor-tls"), receptor.TLS_FOLDER),
                *receptor.authority_mounts(short("receptor-ca")),
            ],
        )
        # Placement is the hop's own; the AWX lends only what the cluster demands of every pod.
        pod = awx.pod(
            "task",
            serviceAccountName=self.name,
            containers=[container],
            volumes=[
                config_volume(
                    short("receptor-config"),
                    f"{self.name}-receptor-config",
                    {"receptor_conf": "receptor.conf"},
                ),
                empty_volume(short("receptor-tls")),
                receptor.authority_volume(short("receptor-ca"), authority),
            ],
            imagePullSecrets=pull_secrets(spec.image_pull_secrets or awx.instance.pull_secrets),
            nodeSelector=spec.node_selector,
            tolerations=spec.tolerations,
            topologySpreadConstraints=spec.topology_spread_constraints,
            affinity=spec.affinity,
            priorityClassName=None,
            hostAliases=None,
        )
        metadata = {
            "labels": self.selector,
            "annotations": {"checksum-secret-receptor_ca": checksum(authority.data)},
        }
        body = {"selector": {"matchLabels": self.selector}, "template": {"metadata": metadata, "spec": pod}}
        return manifest("Deployment", self.name, spec=body)
