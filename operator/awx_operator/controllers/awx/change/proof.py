"""Whether a new version works, asked while users and jobs are still kept out."""

from dataclasses import dataclass

from awx_operator.core.cluster import ClusterForWork
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object, name_of
from awx_operator.diagnosis.evidence import container_statuses
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out
from awx_operator.instance.situation import Situation
from awx_operator.manifests.guard import AWX_PYTHON
from awx_operator.manifests.settings import HTTP_PORT, HTTPS_PORT

# From inside the pod, so that no network policy or mesh has a say.
_PING = """
import http.client, ssl, sys
port, path, is_tls = int(sys.argv[1]), sys.argv[2], sys.argv[3] == "True"
options = {"context": ssl._create_unverified_context()} if is_tls else {}
try:
    client = (http.client.HTTPSConnection if is_tls else http.client.HTTPConnection)(
        "127.0.0.1", port, timeout=10, **options)
    client.request("GET", path)
    print("HTTP", client.getresponse().status)
except (OSError, http.client.HTTPException) as error:
    print(error)
"""
# Waiting does not cure these. Other troubles get the whole time.
_FATAL = ("CrashLooping", "OutOfMemory")


@dataclass(frozen=True)
class Proof:
    awx: Situation
    diagnosis: Diagnosis
    cluster: ClusterForWork

    def troubles(self) -> list[Finding]:
        return [
            finding
            for name, live in self._deployments.items()
            for finding in self.diagnosis.workload("Deployment", name, live, "RollingOut")
            if finding.severity == "stalled"
        ]

    def fatal_trouble(self) -> Finding | None:
        return next((item for item in self.troubles() if item.reason in _FATAL), None)

    @property
    def has_started(self) -> bool:
        return not self.awx.state.paused and all(map(is_rolled_out, self._deployments.values()))

    def silence(self) -> str:
        """Why a web pod does not count as answering."""
        spec, web = self.awx.spec, self._deployments[self.awx.instance.names.web]
        port, path = HTTPS_PORT if spec.web_ends_tls else HTTP_PORT, f"{spec.url_prefix}/api/v2/ping/"
        command = [AWX_PYTHON, "-c", _PING, str(port), path, str(spec.web_ends_tls)]
        for pod in self.diagnosis.pods(web) if web else []:
            answer = self.cluster.try_exec(name_of(pod), self.awx.instance.names.web, command)
            # Where the cluster allows no exec, a pod that has never crashed must do.
            if answer is None and any(status.get("restartCount") for status in container_statuses(pod)):
                return f"pod {name_of(pod)} has crashed"
            if answer is not None and answer.strip() != b"HTTP 200":
                return (
                    f"pod {name_of(pod)} answers {path} with {answer.decode(errors='replace').strip()[:200]}"
                )
        return ""

    @property
    def _deployments(self) -> dict[str, Object | None]:
        names = self.awx.instance.names
        return {name: self.awx.live("Deployment", name) for name in (names.web, names.task)}
