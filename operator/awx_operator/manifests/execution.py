"""The pods in which AWX runs playbooks, and the Job that tells AWX of them and of the metrics account."""

from dataclasses import dataclass

import yaml

from awx_operator.core.objects import Object, present
from awx_operator.manifests import monitoring, pod_security
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.parts import pull_secrets, variables, variables_from_secret
from awx_operator.manifests.pod_templates import shaped

CONFIGURE = "configure"


@dataclass(frozen=True)
class Execution(Jobs):
    @property
    def has_additions(self) -> bool:
        """Whether the instance has anything that AWX's own pod lacks."""
        instance = self.instance
        return bool(any(instance.pull_secrets) or self.inputs.ca_bundle or instance.is_restricted)

    def job_pod_template(self) -> Object:
        """AWX replaces whole lists of its own pod with these, and then sets the worker's image and args."""
        instance, is_proxied = self.instance, self.instance.spec.has_own_proxy
        worker = present(
            name="worker",
            resources={"requests": {"cpu": "250m", "memory": "100Mi"}},
            # Optional, since the ConfigMap goes before AWX is told.
            envFrom=[
                {"configMapRef": item["configMapRef"] | {"optional": True}} for item in self.proxy_sources
            ]
            * is_proxied,
            env=self.api_server_bypass,
            volumeMounts=self.trust_mounts,
            securityContext=pod_security.OF_CONTAINER if instance.is_restricted else None,
        )
        security = pod_security.OF_POD | ({} if instance.openshift else pod_security.AWX_USER)
        pod = present(
            containers=[worker],
            initContainers=self.trust_containers,
            volumes=self.trust_volumes,
            imagePullSecrets=pull_secrets(instance.pull_secrets),
            securityContext=security if instance.is_restricted else None,
        )
        return shaped({"spec": pod}, instance, "execution_pod_template")

    def configuring(self, pod: Object) -> Object:
        """An empty `pod` takes the operator's out of AWX."""
        instance, spec = self.instance, self.instance.spec
        env = variables(
            POD_SPEC=yaml.dump(pod, Dumper=_Plain) if pod else "",
            OVERWRITE=str(bool(spec.execution_pod_template)).lower(),
        )
        if spec.metrics:
            env += variables_from_secret(monitoring.token_name(instance), METRICS_TOKEN=monitoring.TOKEN_KEY)
        container = self.manage_container(CONFIGURE, "configure.py", env)
        return self.short_job(
            instance.names.short(CONFIGURE), CONFIGURE, container, instance.versioned_labels
        )


class _Plain(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
