"""A PostgreSQL that the operator does not manage."""

from awx_operator.core.objects import manifest
from awx_operator.manifests.parts import mount, variables
from node.instance import Instance
from node.lab import STANDIN_NAMES
from support.waiting import eventually

LOGIN = {"host": "server", "port": "5432", "database": "awx", "username": "awx", "password": "right-one"}


class ExternalDatabase(Instance):
    def __init__(self, node, image=STANDIN_NAMES["postgres"]):
        super().__init__(node, LOGIN["host"])
        container = {
            "name": "postgres",
            "image": image,
            "imagePullPolicy": "Never",
            "env": variables(
                POSTGRESQL_USER=LOGIN["username"],
                POSTGRESQL_DATABASE=LOGIN["database"],
                POSTGRESQL_PASSWORD=LOGIN["password"],
            ),
            "volumeMounts": [mount("data", "/var/lib/pgsql/data")],
        }
        pod = {"containers": [container], "volumes": [{"name": "data", "emptyDir": {}}]}
        node.client.create(manifest("Pod", self.database_pod, {"app": self.name}, spec=pod), self.namespace)
        service = {"selector": {"app": self.name}, "ports": [{"port": 5432}]}
        node.client.create(manifest("Service", self.name, spec=service), self.namespace)
        eventually(lambda: self.in_pod("/usr/libexec/check-container") or True, timeout=90, interval=1)

    def in_pod(self, *command):
        return self.kubectl("exec", self.database_pod, "--", *command)

    def signal(self, name):
        pod = self.node.client.get("v1", "Pod", self.database_pod, self.namespace)
        container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
        self.node.lab.inside("ctr", "task", "kill", "--signal", name, container)

    def administer(self, statement):
        self.in_pod("psql", "-c", statement)

    def load(self, dump):
        self.kubectl("cp", dump, f"{self.database_pod}:/tmp/dump")
        self.in_pod("pg_restore", "-U", LOGIN["username"], "-d", LOGIN["database"], "/tmp/dump")
