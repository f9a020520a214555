"""What a change must keep: at every moment, before it touches the data, and at rest."""

import base64
import json
from contextlib import suppress
from pathlib import PurePath

from awx_operator.archive.record import is_good, result_of
from awx_operator.core.objects import label, name_of, secret_values
from awx_operator.instance.lock import lock_name
from awx_operator.manifests.guard import GUARD
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.manifests.network import is_closed
from chaos.changes import schema
from chaos.changes.schema import NAME, NAMES
from chaos.changes.server import UNAVAILABLE
from chaos.databases import rows_in_dump
from chaos.violation import DATA, HOLD, KEY, LEAK, MISFIT, UNSAVED, Violation

KEY_SECRET = f"{NAME}-secret-key"


class Promises:
    """Its methods give Violations."""

    def __init__(self, site, awx, log):
        self._site, self._awx, self._log = site, awx, log
        self._pods, self._server = site.pods, site.pods.server
        self._keys, self._found = set(), []
        self._pods.before_change = lambda work: self._found.extend(self._before(work))

    def key_in(self, name):
        live = self._site.get("Secret", name)
        if key := live and secret_values(live)["secret_key"]:
            self._keys.add(key)
        return key

    def always(self):
        yield from self._found
        with suppress(*UNAVAILABLE):
            values = self._server.rows(schema.VALUES)
            keys = filter(None, map(self.key_in, (NAMES.next_key, KEY_SECRET)))
            # A rotation may have gone all the way since the values were read.
            if not any(schema.opens(key, values) for key in keys) and values == self._server.rows(
                schema.VALUES
            ):
                yield Violation(KEY, f"no stored key opens every value in phase '{self._pods.pace.phase}'")
            pods = self._pods.up(NAMES.web, NAMES.task)
            values, versions = self._server.rows(schema.VALUES), self._server.column(schema.VERSIONS)
            for pod in (pod for pod in pods if not pod.is_leaving):
                if pod.version != versions[-1]:
                    yield Violation(MISFIT, f"{pod.name} runs {pod.version} on the schema '{versions[-1]}'")
                if not schema.opens(pod.key, values):
                    yield Violation(KEY, f"{pod.name} runs with a key that does not open the data")

    def holds(self):
        """These may take a while to go."""
        site = self._site
        left = [f"Job {name_of(job)}" for job in site.list("Job") if label(job, PURPOSE_LABEL) == GUARD]
        left += ["a closed Service"] * is_closed(site.get("Service", NAMES.service))
        for item in site.list("Deployment"):
            if item["spec"].get("paused") or not item["spec"]["replicas"]:
                left.append(f"a paused or stopped Deployment {name_of(item)}")
        for kind, name in (("Secret", NAMES.next_key), ("ConfigMap", lock_name(NAME))):
            left += [f"{kind} {name}"] * bool(site.get(kind, name))
        try:
            left += self._server.column(
                """select 'advisory lock ' || objid from pg_locks where locktype = 'advisory'
                union all select 'schema ' || nspname from pg_namespace where nspname ~ '^awx_restore'"""
            )
        except UNAVAILABLE:
            left.append("a database that is down")
        return [Violation(HOLD, f"{thing} is left") for thing in left]

    def at_rest(self, versions):
        """`versions` are those that AWX has served, in their order."""
        column, awx = self._server.column, self._awx
        tables = "select tablename from pg_tables where tablename ~ '^main_since_'"
        for subject, found, wanted in (
            ("notes", column("select line from main_note order by id"), awx.notes),
            (
                "jobs",
                column("select name from main_unifiedjob where status = 'successful' order by id"),
                awx.jobs,
            ),
            ("migrations", column(schema.VERSIONS), versions),
            ("new tables", sorted(column(tables)), sorted(map(schema.table_of, versions[1:]))),
        ):
            if found != wanted:
                yield Violation(DATA, f"the {subject} are {found}, and not {wanted}")
        if not schema.opens(self.key_in(KEY_SECRET), self._server.rows(schema.VALUES)):
            yield Violation(KEY, f"the key in Secret {KEY_SECRET} does not open every value")
        yield from self._leaks()

    def _before(self, work):
        """In the thread of the pod that is about to do it."""
        if pods := self._pods.up(NAMES.web, NAMES.task):
            yield Violation(MISFIT, f"{work} began while {pods[0].name} ran")
        results = [result_of(item) for item in self._site.list("AWXBackup") if is_good(item)]
        folders = (
            self._site.claims / item["backupClaim"] / PurePath(item["backupDirectory"]).name
            for item in results
        )
        if self._awx.notes not in (rows_in_dump(folder / "tower.db") for folder in folders):
            yield Violation(UNSAVED, f"{work} began, and no good backup has all {len(self._awx.notes)} notes")

    def _leaks(self):
        client, namespace = self._site.client, self._site.namespace
        places = {
            "the operator's log": self._log.read_bytes(),
            "an Event": json.dumps(client.list("v1", "Event", namespace)).encode(),
            "the AWX": json.dumps(self._site.get("AWX", NAME)).encode(),
        }
        for place, text in places.items():
            if any(form in text for key in self._keys for form in (key, base64.b64encode(key))):
                yield Violation(LEAK, f"a secret key is in {place}")
