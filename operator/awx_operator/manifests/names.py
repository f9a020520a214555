"""The names of an instance's objects. They are upstream's wherever upstream's are valid."""

from awx_operator.manifests.parts import POSTGRES_MAJOR, shortened

POSTGRES = f"postgres-{POSTGRES_MAJOR}"
# Controllers append 11 characters to these names, and the result must fit a label.
_CONTROLLER_LIMIT = 52


class Names:
    def __init__(self, name: str, deployment_type: str = "awx") -> None:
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
        self.database = shortened(name, f"-{POSTGRES}", _CONTROLLER_LIMIT)
        self.database_label = shortened(f"{POSTGRES}-{name}")
        self.database_claim = f"{POSTGRES}-{self.database}-0"
        self.database_settings = f"{name}-postgres-extra-settings"

    def short(self, suffix: str) -> str:
        """For what must be a DNS label: a Service, container or volume."""
        return (
            shortened(self._name, f"-{suffix}") if len(suffix) < 50 else shortened(f"{self._name}-{suffix}")
        )

    def cron_job(self, purpose: str) -> str:
        return shortened(self._name, f"-metrics-utility-{purpose}", _CONTROLLER_LIMIT)
