"""Carries out the schedule's actions, and remembers what they should lead to."""

import json
import shutil
from dataclasses import dataclass

from awx_operator.archive.safety import BEFORE_LABEL
from awx_operator.core.objects import annotation, label, manifest, name_of
from awx_operator.manifests.names import Names
from chaos.secret_ledger import generated_names
from chaos.violation import BACKUP, Violation


@dataclass
class Wish:
    """For one instance."""

    spec: dict
    # Each state in which its table may be: two, after a restore that was given up.
    rows: list
    restoring: str = ""  # the restore of this round


def has_failed(restore):
    """Its load has, since its spec was last edited."""
    failure = json.loads(annotation(restore, "awx.ansible.com/result") or "{}").get("failure", {})
    return failure.get("generation") == f"{restore['metadata']['uid']} {restore['metadata']['generation']}"


class User:
    def __init__(self, site, backups, secrets):
        self._site, self._backups, self._secrets = site, backups, secrets
        self.instances, self.restores = {}, {}
        self._former, self._rows_before, self._saved = set(), {}, []

    def do(self, action):
        getattr(self, f"_{action.verb.replace('-', '_')}")(action.name, **action.details)

    def retry_failed_loads(self, disturbed):
        """A load whose pods were all deleted has failed, and by design waits for an edit."""
        for restore in self._site.list("AWXRestore"):
            if (uid := restore["metadata"]["uid"]) in disturbed and has_failed(restore):
                disturbed.remove(uid)
                edit = {"no_log": not restore["spec"].get("no_log", True)}
                self._site.patch("AWXRestore", name_of(restore), {"spec": edit})

    def safety_backups(self):
        """Those that the operator has made by itself."""
        return [item for item in self._site.list("AWXBackup") if label(item, BEFORE_LABEL)]

    def expect_safety_backups(self):
        """At rest. A restore in place must have saved the rows that it replaced."""
        saved = set()
        for backup in self.safety_backups():
            saved.add(of := backup["spec"]["deployment_name"])
            self._saved.append(name_of(backup))
            self._backups.expect(backup, lambda of=of: [self._rows_before[of]])
        for name, into in self.restores.items():
            if self.instances[into].restoring == name and into in self._rows_before.keys() - saved:
                yield Violation(BACKUP, f"{name} has not saved what it replaced")

    def delete_safety_backups(self):
        """So that each round begins with as many resources."""
        while self._saved:
            self._delete_backup(self._saved.pop(), clean=True)

    def work(self, line):
        """Between rounds every database gets a row, so that each backup and restore can be told apart."""
        for name, wish in self.instances.items():
            self._site.databases.write(Names(name).database, line)
            wish.rows, wish.restoring = [self._site.databases.rows(Names(name).database)], ""
            self._rows_before[name] = wish.rows[0]

    def tidy(self):
        """Deletes what deleted instances leave by design, once nothing needs them."""
        site = self._site
        needed = {str(value) for awx in site.list("AWX") for value in awx["spec"].values()}
        needed |= {backup["status"]["backupClaim"] for backup in site.list("AWXBackup")}
        for kind in ("Secret", "ConfigMap", "PersistentVolumeClaim"):
            for name in set(map(name_of, site.list(kind))) - needed:
                if self._former.intersection(name.split("-")):
                    self._secrets.release(name)
                    self._backups.release(name)
                    site.delete(kind, name)
                    shutil.rmtree(site.claims / name, ignore_errors=True)
                    if name.startswith("postgres-"):
                        site.databases.drop(name.removeprefix("postgres-15-").removesuffix("-0"))

    def _create(self, name, **spec):
        self._put("AWX", name, spec)
        self._rows_before[name] = [Names(name).database]
        self.instances[name] = Wish(spec, [self._rows_before[name]])

    def _edit(self, name, **spec):
        self._site.patch("AWX", name, {"spec": spec})
        wish = self.instances[name]
        # A restore's switch may come before or after the edit.
        unsure = spec if wish.restoring else {}
        wish.spec = {key: value for key, value in (wish.spec | spec).items() if key not in unsure}

    def _delete(self, name):
        self._site.delete("AWX", name)
        del self.instances[name]
        self._rows_before.pop(name)
        self._former.add(name)

    def _back_up(self, name, of):
        made = self._put("AWXBackup", name, {"deployment_name": of})
        wish, before = self.instances[of], self._rows_before[of]
        self._backups.expect(made, lambda: [before, *wish.rows])

    def _delete_backup(self, name, clean):
        self._site.patch("AWXBackup", name, {"spec": {"clean_backup_on_delete": clean}})
        self._site.delete("AWXBackup", name)
        self._backups.deleted(name, clean)

    def _restore(self, name, backup, into):
        saved = self._backups.contents(backup)
        self._secrets.allow_restore(into, saved.snapshot)
        self._put("AWXRestore", name, {"deployment_name": into, "backup_name": backup})
        wish = self.instances.setdefault(into, Wish({}, []))
        wish.spec, wish.rows, wish.restoring = saved.snapshot.spec | generated_names(into), [saved.rows], name
        del wish.spec["postgres_configuration_secret"]  # an instance keeps its own database
        self.restores[name] = into

    def _delete_restore(self, name):
        self._site.delete("AWXRestore", name)
        into = self.restores.pop(name)
        wish = self.instances.get(into)
        if wish and wish.restoring == name:
            wish.spec, wish.rows = {}, [*wish.rows, self._rows_before[into]]
            self._secrets.allow_undo(into)

    def _put(self, kind, name, spec):
        return self._site.client.create(manifest(kind, name, spec=spec), self._site.namespace)
