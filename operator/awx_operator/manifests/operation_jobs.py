"""The Jobs of backups and restores."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from awx_operator.core.objects import Object
from awx_operator.manifests.backup_files import DUMP, LARGEST_FILE, PROJECTS
from awx_operator.manifests.jobs import SCRATCH, script_command
from awx_operator.manifests.operation_pods import (
    BACKUPS,
    CHECKING_SCRIPTS,
    OperationPods,
    Place,
    place_variables,
)
from awx_operator.manifests.parts import mount, secret_volume, shell, variables, variables_from_pod
from awx_operator.spec.backup import BackupOptions, OperationOptions

STARTED_ANNOTATION = "awx.ansible.com/started"
# On the pod of a load that has begun early: it may go on.
TURN_ANNOTATION = "awx.ansible.com/turn"
DUMP_CONTAINER, LOAD_CONTAINER = "dump", "load"
OFFER_CONTAINER, OFFER_PATH = "offer", "/scratch/offer"
# One exec carries so much.
PIECE_BYTES = 4_000_000
_BACKUP_SCRIPTS = (
    *("database.sh", "folders.sh", "seal.sh", "keys.sh", "dump-facts.sh", "dump-options.sh", "judge-dump.sh"),
    *("scratch-server.sh", "verify-dump.sh", "receive-projects.sh", "backup.sh"),
)


@dataclass(frozen=True)
class Maker:
    """The resource that made a backup, which need not be the one that removes it."""

    uid: str
    # Where the uid is not on record, the folder is known by its name and this.
    dump_bytes: int | None = None
    # If it may live on in another cluster, the files stay unless its origin has made none since this time.
    origin: str = ""
    silent_since: int = 0
    may_share_claim: bool = False
    # It is a copy, whose claim has a volume of its own as far as the names tell.
    is_copy: bool = False


@dataclass(frozen=True)
class Loading:
    schema: str  # AWX's, in the dump
    migration: str  # the dump's last
    fingerprint: str  # the same whenever the same AWXRestore is applied
    may_end_sessions: bool
    is_copy: bool = False  # of another instance than the one that it is loaded into
    known_image: str = ""  # AWX's, if that made the backup and runs here


@dataclass(frozen=True)
class OperationJobs(OperationPods):
    def backup(
        self,
        place: Place,
        awx_uid: str,
        files: Sequence[str],
        running_image: str,
        now: int,
        *,
        has_projects: bool = False,
    ) -> Object:
        """`files` are the Secrets that hold the small files between them."""
        options = self.options
        assert isinstance(options, BackupOptions)
        hours = 0 if options.postgres_skip_data or not running_image else options.precreate_partition_hours
        partitions = self.manage_container(
            "partitions", "make-partitions.sh", variables(HOURS=str(hours)), running_image
        )
        lending = self.rclone("lend-rclone", Place(), "lend-rclone.sh")
        compression = [] if options.use_db_compression else ["--compress=0"]
        dump = self._client(
            DUMP_CONTAINER,
            _BACKUP_SCRIPTS,
            arguments=[*compression, *shlex.split(options.pg_dump_suffix)],
            env=[
                *variables_from_pod(STARTED=f"metadata.annotations['{STARTED_ANNOTATION}']"),
                *variables(AWX_UID=awx_uid, CLAIM=place.claim, VERIFY=str(options.verify).lower()),
                *variables(HAS_PROJECTS=str(has_projects).lower(), KEY_FIELD="encryption_secret"),
            ],
            mounts=[BACKUPS, mount("files", "/files"), *_claim_keys(place)],
        )
        steps = [
            *self._trusting,
            *([lending] if place.encryption_secret else []),
            *([partitions] if hours else []),
            dump,
            *([self._uploading(place)] if place.s3 else []),
        ]
        together = {"name": "files", "projected": {"sources": [{"secret": {"name": name}} for name in files]}}
        volumes = [*self._awx_volumes, together if files[1:] else secret_volume("files", files[0])]
        if hours:
            volumes += [*self.settings_volumes(), *self.source_volumes]
        job = self.operation_job("backup", place, steps, volumes)
        job["spec"]["template"]["metadata"]["annotations"][STARTED_ANNOTATION] = str(now)
        return job

    def upload(self, place: Place) -> Object:
        """Of a backup that is on its claim already."""
        return self.operation_job("upload", place, [self._uploading(place)])

    def _uploading(self, place: Place) -> Object:
        mounts = [
            BACKUPS,
            *_claim_keys(place),
            *([mount("bucket-keys", "/bucket-keys")] if place.keys else []),
        ]
        env = variables(KEY_FIELD="encryption_secret")
        return self.rclone("upload", place, "s3-upload.sh", env=env, mounts=mounts)

    def removal(self, place: Place, copy: str, maker: Maker | None = None) -> Object:
        """`copy` is the URL in the bucket, if the backup was finished."""
        maker, steps = maker or Maker(self.uid), []
        identity = variables(BACKUP_UID=maker.uid)
        silence = variables(ORIGIN=maker.origin, SILENT_SINCE=str(maker.silent_since))
        if place.s3:
            remote, env = place.model_copy(update={"folder": copy}), silence if maker.silent_since else []
            steps.append(self.rclone("remove-copy", remote, "s3-remove.sh", env=identity + env))
        if place.claim:
            env = [
                *identity,
                *variables(CLAIM=place.claim, FOLDER=place.folder),
                *([] if maker.dump_bytes is None else variables(DUMP_BYTES=str(maker.dump_bytes))),
                *(silence if maker.may_share_claim else []),
                *(variables(IS_COPY="true") if maker.is_copy else []),
            ]
            steps.append(self.tool("remove", ["folders.sh", "remove-backup.sh"], env=env))
        return self.operation_job("remove", place, steps)

    def listing(self, place: Place) -> Object:
        return self.operation_job("list", place, [self.reader("list", place, "list-backups.sh")])

    def check(self, place: Place) -> Object:
        """It leaves a bucket's large files to the pods that need them, so each is downloaded once."""
        skips_projects = isinstance(self.options, OperationOptions) and self.options.skip_projects
        large = [] if place.s3 else [DUMP, PROJECTS]
        limits = variables(PIECE_BYTES=str(PIECE_BYTES), LARGEST_FILE=str(LARGEST_FILE))
        env = [*place_variables(place), *limits, *variables(SKIP_PROJECTS=str(skips_projects).lower())]
        steps = [
            *self.fetching(place, *large, needs_facts=not self.skips_data),
            self.tool("check", [*CHECKING_SCRIPTS, "check-backup.sh"], env=env),
            self.tool(OFFER_CONTAINER, ["offer-files.sh"]),
        ]
        return self.operation_job("check", place, steps)

    def upgrade_check(self, claim: str, image: str, other_images: Iterable[str], *, restores: bool) -> Object:
        """Pulls the images to come, and tries AWX's on the schema, and the claim if there is one."""
        resources = self.options.resources
        fits = self.container(
            "check-image",
            image,
            resources,
            command=script_command("bash", ["database.sh", "check-upgrade.sh"]),
            env=[*self.connection_variables, *variables(IMAGE=image)],
            mounts=[*self.trust_mounts, *self.client_mounts, SCRATCH],
        )
        pulls = [
            self.container(f"pull-{number}", other, resources, command=shell("true"))
            for number, other in enumerate(other_images)
        ]
        scripts = ["database.sh", "check-backup-claim.sh", *(["check-database.sh"] if restores else [])]
        env = variables(CLAIM=claim, MAY_END_SESSIONS="true", RESTORE_MARK=f"none={self.uid}")
        room = self._client("check-claim", scripts, env=env, mounts=[BACKUPS])
        steps = [*pulls, *self._trusting, fits, *([room] if claim else [])]
        return self.operation_job("check", Place(claim=claim), steps, self._awx_volumes)

    def probe(self, image: str, loading: Loading) -> Object:
        """What a load from a claim needs. One from a bucket begins early, and tries that itself."""
        probe = self._client(
            "probe", ["database.sh", "check-database.sh"], env=self._load_variables(loading), mounts=[]
        )
        steps = [*self._fitting(image, loading), *self._trusting, probe]
        return self.operation_job("probe", Place(), steps, self._awx_volumes)

    def load(self, place: Place, image: str, loading: Loading) -> Object:
        env = [*self._load_variables(loading), *place_variables(place)]
        scripts = ["database.sh", "check-database.sh", "load-backup.sh"]
        steps = [*self._trusting, *self.fetching(place, DUMP)]
        if not place.s3:
            load = self._client(LOAD_CONTAINER, scripts, env=env, mounts=[BACKUPS])
            return self.operation_job("load", place, [*steps, load], self._awx_volumes)
        checks = ["database.sh", *CHECKING_SCRIPTS, "check-dump.sh", "check-database.sh"]
        steps = [
            *self._fitting(image, loading),
            *steps,
            self._client("probe", checks, env=env, mounts=[BACKUPS]),
            self._client(
                LOAD_CONTAINER, ["await-turn.sh", *scripts], env=env, mounts=[BACKUPS, mount("turn", "/turn")]
            ),
        ]
        ticket = {"path": "ticket", "fieldRef": {"fieldPath": f"metadata.annotations['{TURN_ANNOTATION}']"}}
        turn = {"name": "turn", "downwardAPI": {"items": [ticket]}}
        return self.operation_job("load", place, steps, self._awx_volumes, volumes=[turn])

    def _fitting(self, image: str, loading: Loading) -> list[Object]:
        fits = self.container(
            "check-image",
            image,
            self.options.resources,
            command=script_command("/bin/sh", ["check-image.sh"]),
            env=variables(IMAGE=image, MIGRATION=loading.migration, CURE=" in spec_overrides"),
        )
        return [] if image == loading.known_image else [fits]

    def _load_variables(self, loading: Loading) -> list[Object]:
        return [
            *self.restore_variables(self.uid, loading.schema),
            *variables(
                MAY_END_SESSIONS=str(loading.may_end_sessions).lower(),
                IS_COPY=str(loading.is_copy).lower(),
                RESTORE_MARK=f"{loading.fingerprint}={self.uid}",
            ),
        ]

    @property
    def _trusting(self) -> list[Object]:
        handing_over = [] if self.skips_data else self.bundle_containers(self.postgres_image)
        return [*self.trust_containers, *handing_over]

    @property
    def _awx_volumes(self) -> list[Object]:
        return [*self.trust_volumes, *self.client_volumes]

    def _client(
        self,
        name: str,
        scripts: Sequence[str],
        *,
        env: Iterable[Object],
        mounts: Iterable[Object],
        arguments: Iterable[str] = (),
    ) -> Object:
        return self.tool(
            name,
            scripts,
            arguments=arguments,
            env=[*self.connection_variables, *env],
            mounts=[*self.trust_mounts, *self.client_mounts, *mounts],
        )


def _claim_keys(place: Place) -> list[Object]:
    return [mount("claim-keys", "/claim-keys")] if place.encryption_secret else []
