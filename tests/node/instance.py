"""One AWX on the node, seen as its user sees it."""

import base64
import json
import subprocess

from node.cluster import NODE_ADDRESS, is_ready
from support.awx import Backup, Restore
from support.deployment import NAMESPACE
from support.waiting import eventually

KIND = ("awx.ansible.com/v1beta1", "AWX")
NOON = "timestamptz '2024-07-02 12:00Z'"


class Instance:
    api = "/api/v2"

    def __init__(self, node, name="awx-demo", namespace=NAMESPACE):
        self.node, self.name, self.namespace = node, name, namespace
        self.database_pod = f"{name}-postgres-15-0"

    def apply(self, **spec):
        """With a node port, unless `spec` says otherwise."""
        resource = {"apiVersion": KIND[0], "kind": KIND[1], "metadata": {"name": self.name}}
        self.node.client.apply(resource | {"spec": {"service_type": "nodeport", **spec}}, self.namespace)
        return self

    def get(self):
        return self.node.client.get(*KIND, self.name, self.namespace)

    def kubectl(self, *words, stdin=""):
        return self.node.kubectl(*words, stdin=stdin, namespace=self.namespace)

    def wait_until_ready(self, timeout=420):
        def ready():
            resource = self.get()
            assert is_ready(resource), resource.get("status")
            # Upstream's CRD prunes this field.
            generation = resource["metadata"]["generation"]
            return resource["status"].get("observedGeneration", generation) == generation

        eventually(ready, timeout=timeout, interval=0.5)
        return self

    def pods(self):
        return self.node.pods(f"app.kubernetes.io/part-of={self.name}", self.namespace)

    def secret(self, suffix):
        secret = self.node.client.get("v1", "Secret", f"{self.name}-{suffix}", self.namespace)
        return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}

    def probed_containers(self):
        containers = (one for pod in self.pods() for one in pod["spec"]["containers"])
        return {one["name"] for one in containers if "livenessProbe" in one}

    def restarted_containers(self):
        statuses = (one for pod in self.pods() for one in pod["status"].get("containerStatuses", []))
        return {one["name"] for one in statuses if one["restartCount"]}

    def url(self, path):
        service = self.node.client.get("v1", "Service", f"{self.name}-service", self.namespace)
        return f"http://{NODE_ADDRESS}:{service['spec']['ports'][0]['nodePort']}{path}"

    def http(self, path, password=None, user="admin"):
        """A GET through the node port."""
        basic = base64.b64encode(f"{user}:{password}".encode()).decode()
        return self.node.http(self.url(path), f"Basic {basic}" if password else "")

    def as_admin(self, path):
        """The JSON answer to a GET with the password in the Secret, once nginx and uwsgi are up."""
        password = self.secret("admin-password")["password"]
        return eventually(lambda: self.http(path, password).json(), timeout=60, interval=1)

    def request(self, method, path, body=None):
        """The answer's bytes. The password goes to curl on its standard input."""
        basic = base64.b64encode(f"admin:{self.secret('admin-password')['password']}".encode()).decode()
        options = {"url": self.url(f"{self.api}/{path}"), "request": method, "max-time": 60}
        lines = [*options.items(), ("header", f"Authorization: Basic {basic}")]
        if body is not None:
            lines.append(("json", json.dumps(body)))
        done = subprocess.run(
            self.node.lab.in_network("curl", "--silent", "--fail-with-body", "--config", "-"),
            input="\n".join(f"{name} = {json.dumps(value)}" for name, value in lines).encode(),
            capture_output=True,
        )
        assert done.returncode == 0, f"{method} {path}: curl exited {done.returncode}: {done.stdout[:2000]}"
        return done.stdout

    def create(self, path, **fields):
        return json.loads(self.request("POST", f"{path}/", fields))["id"]

    def loaded_setting(self, name):
        return self.as_admin(f"/api/standin/settings/{name}/")["value"]

    def decrypts(self):
        """Whether the value that the first migration encrypted can still be read."""
        return self.as_admin("/api/standin/credentials/canary/")["value"] == "still singing"

    def sql(self, statement):
        """The rows, one a line, as the database's owner."""
        psql = 'psql -Atq -v ON_ERROR_STOP=1 -U "$POSTGRESQL_USER" "$POSTGRESQL_DATABASE"'
        return self.kubectl(
            "exec", "-i", self.database_pod, "--", "sh", "-c", psql, stdin=statement
        ).splitlines()

    def backup(self, name, **spec):
        return Backup(self.node.client, self.namespace, name).create(deployment_name=self.name, **spec)

    def restore(self, name, **spec):
        return Restore(self.node.client, self.namespace, name).create(deployment_name=self.name, **spec)

    def wait_until_settled(self):
        """Ready, with no backup or restore left to clear away."""
        turn = ("v1", "ConfigMap", f"{self.name}-operation", self.namespace)
        eventually(lambda: not self.node.client.get(*turn), timeout=300, interval=0.5)

        def both_run():
            names = (f"{self.name}-{part}" for part in ("web", "task"))
            found = (self.node.client.get("apps/v1", "Deployment", name, self.namespace) for name in names)
            return all(item and item["status"].get("readyReplicas") for item in found)

        eventually(both_run, timeout=300, interval=0.5)
        return self.wait_until_ready()

    def secrets(self):
        suffixes = ["secret-key", "admin-password", "broadcast-websocket", "postgres-configuration"]
        return {suffix: self.secret(suffix) for suffix in [*suffixes, "receptor-ca", "receptor-work-signing"]}

    def set_secret(self, suffix, **values):
        self.node.client.patch(
            "v1", "Secret", f"{self.name}-{suffix}", self.namespace, {"stringData": values}
        )

    def add_rows(self, megabytes, hours=1):
        """Made-up job output, of 1 kB a row, which compresses to a tenth. Each hour has a partition."""
        lines = " || ".join(
            f"repeat('ok: [host-' || n || '] => ' || md5('{part}' || n), 4)" for part in "abcd"
        )
        self.sql(
            f"""select format('create table if not exists main_jobevent_%s partition of main_jobevent
                for values from (%L) to (%L)', to_char(hour, 'YYYYMMDD_HH24'), hour, hour + '1h')
            from generate_series(1, {hours - 1}) n, lateral (select {NOON} + n * interval '1h') _ (hour)
            \\gexec
            insert into main_jobevent (job_created, stdout)
            select {NOON} + (n::bigint * {hours} - 1) / {megabytes * 1000} * interval '1h', {lines}
            from generate_series(1, {megabytes * 1000}) n"""
        )

    def fingerprint(self):
        """Of the rows that AWX does not change by itself."""
        tables = ["main_jobevent", "main_credential", "main_organization", "django_migrations"]
        return self.sql("".join(f"select count(*), sum(hashtext(t::text)) from {name} t;" for name in tables))

    def schemas(self):
        return self.sql("select nspname from pg_namespace where nspname !~ '^pg_|^information'")

    def manage(self, *arguments):
        return self.kubectl("exec", f"deployment/{self.name}-task", "--", "awx-manage", *arguments)

    def manage_calls(self):
        """The arguments of each awx-manage, from any pod, since the database's container started."""
        lines = self.kubectl("logs", self.database_pod).splitlines()
        calls = (line.partition(" LOG:  awx-manage call: ")[2] for line in lines)
        return [json.loads(call)["argv"] for call in calls if call]
