"""Dry runs of pods that the installer does not make, to learn early what the cluster thinks of them."""

from dataclasses import dataclass, replace

from awx_operator.core.changes import apply
from awx_operator.core.findings import stalled
from awx_operator.core.objects import Object, annotation, manifest, pod_spec
from awx_operator.instance.restriction import POD_SECURITY
from awx_operator.instance.situation import Situation
from awx_operator.manifests import pod_security
from awx_operator.manifests.execution import Execution
from awx_operator.workflow.steps import StepResult

_POLICY = "violates PodSecurity"
# Any other refusal, such as a full quota, says nothing of the template.
_FAULTS = (" is invalid: ", _POLICY)


@dataclass(frozen=True)
class Admission:
    awx: Situation

    def learning_the_policy(self) -> StepResult:
        awx, instance = self.awx, self.awx.instance
        is_settled = instance.is_restricted or instance.openshift or annotation(awx.resource, POD_SECURITY)
        if is_settled or (self._has_had_pods and not self._has_lost_its_record):
            return StepResult()
        noting = StepResult([replace(awx.state, restricted=True).save(instance)])
        return StepResult(
            [apply(pod_security.ordinary_pod(instance))],
            is_trial=True,
            if_refused=lambda refusal: noting if _POLICY in refusal else StepResult(),
        )

    def trying_templates(self) -> StepResult:
        """Or a mistake would show only at the next backup, or in a user's job."""
        awx, instance = self.awx, self.awx.instance
        if awx.state.settled == awx.spec_checksum:
            return StepResult()
        builder, samples = Execution(instance, awx.inputs), dict[str, Object]()
        if instance.spec.execution_pod_template:
            samples["execution"] = builder.job_pod_template()
            samples["execution"]["spec"]["containers"][0]["image"] = instance.images.control_plane
        if instance.spec.maintenance_pod_template:
            samples["maintenance"] = builder.migration()["spec"]["template"]
            # The AWX's own may not exist yet.
            samples["maintenance"]["spec"].pop("serviceAccountName", None)
        fields = {instance.names.short(f"{kind}-trial"): f"{kind}_pod_template" for kind in samples}

        def judged(refusal: str) -> StepResult:
            field = next((field for name, field in fields.items() if name in refusal), "A pod template")
            words = next((refusal[refusal.index(sign) :] for sign in _FAULTS if sign in refusal), "")
            return StepResult(
                findings=[stalled("Rejected", f"{field}: the pod {words.strip()}")] * bool(words)
            )

        pods = [
            manifest("Pod", name, **pod.get("metadata", {}), spec=pod["spec"])
            for name, pod in zip(fields, samples.values(), strict=True)
        ]
        return StepResult([apply(pod) for pod in pods], is_trial=True, if_refused=judged)

    @property
    def _has_had_pods(self) -> bool:
        awx = self.awx
        counts = ("replicas", "active", "succeeded", "failed")
        owners = filter(None, [awx.database, awx.task_deployment, *awx.jobs])
        has_pods = any(item.get("status", {}).get(count) for item in owners for count in counts)
        return bool(has_pods or awx.state.version or awx.status.image)

    @property
    def _has_lost_its_record(self) -> bool:
        """Its pods are restricted, and nothing in the spec makes them so."""
        live = self.awx.task_deployment
        running = pod_spec(live).get("securityContext", {}) if live else {}
        is_ours = all(running.get(key) == value for key, value in pod_security.OF_POD.items())
        spec = self.awx.spec
        of_template = spec.task_pod_template.get("spec", {}).get("securityContext") or {}
        return is_ours and not (spec.security_context_settings | of_template).get("runAsNonRoot")
