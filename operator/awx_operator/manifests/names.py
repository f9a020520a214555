"""The names of an instance's objects. They are upstream's wherever upstream's are valid."""

from awx_operator.manifests.parts import POSTGRES_MAJOR, shortened
from awx_operator.spec.database import BUILT_MAJORS

# Controllers append 11 characters to these names, and the result must fit a label.
_CONTROLLER_LIMIT = 52


class Names:
    def __init__(self, name: str, deployment_type: str = "awx", postgres_major: int = POSTGRES_MAJOR) -> None:
        self._name = name
        self.web = self.short("web")
        self.task = self.short("task")
        self.service = self.short("service")
        self.ingress = f"{name}-ingress"
        self.config = f"{name}-{deployment_type}-configmap"
        self.drain_scripts = f"{name}-{deployment_type}-pre-stop-scripts"
        self.proxy_variables = f"{name}-proxy-env"
        self.redirect_page = f"{name}-redirect-page"
        self.state = f"{name}-operator-state"
        self.key_in_use = f"{name}-key-in-use"
        self.next_key = f"{name}-next-key"
        self.served_spec = f"{name}-served-spec"
        self.backup_claim = f"{name}-backup-claim"
        self.credentials = f"{name}-app-credentials"
        self.receptor_ca = f"{name}-receptor-ca"
        self.work_signing = f"{name}-receptor-work-signing"
        self.projects_claim = f"{name}-projects-claim"
        self.postgres = f"postgres-{postgres_major}"
        self.database = shortened(name, f"-{self.postgres}", _CONTROLLER_LIMIT)
        self.database_label = shortened(f"{self.postgres}-{name}")
        self.database_claim = f"{self.postgres}-{self.database}-0"
        self.next_database = self.short("postgres-next")
        self.database_settings = f"{name}-postgres-extra-settings"

    @property
    def by_postgres_major(self) -> dict[int, "Names"]:
        """For the names of the managed database, which has a StatefulSet and a claim for each version."""
        return {major: Names(self._name, postgres_major=major) for major in BUILT_MAJORS}

    def major_at(self, host: str) -> int:
        """That of the managed database's Service which a host name means; 0 for any other."""
        service = host.strip().partition(".")[0]
        return next(
            (major for major, names in self.by_postgres_major.items() if names.database == service), 0
        )

    def short(self, suffix: str) -> str:
        """For what must be a DNS label: a Service, container or volume."""
        return (
            shortened(self._name, f"-{suffix}") if len(suffix) < 50 else shortened(f"{self._name}-{suffix}")
        )

    def cron_job(self, purpose: str) -> str:
        return shortened(self._name, f"-metrics-utility-{purpose}", _CONTROLLER_LIMIT)
