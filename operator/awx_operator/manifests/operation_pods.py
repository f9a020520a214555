"""What the pods of backups, restores and drills share. They go wherever the AWX's may."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from awx_operator.core.objects import Object, pod_spec, present
from awx_operator.manifests.backup_files import ALL_FILES, SAVED_FILES, SMALL_FILES
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.jobs import (
    PURPOSE_LABEL,
    SCRATCH,
    Jobs,
    for_maintenance,
    job_manifest,
    script_command,
)
from awx_operator.manifests.operation_security import container_security, runs_as_any_user, with_groups
from awx_operator.manifests.parts import (
    checksum,
    claim_volume,
    empty_volume,
    mount,
    pull_secrets,
    secret_volume,
    shortened,
    variables,
    variables_from_secret,
)
from awx_operator.spec.backup import BACKUPS_PATH, S3, OperationOptions, WorkOptions
from awx_operator.spec.base import Model

OPERATION_LABEL = "awx.ansible.com/operation"
# On a Job: its pod gives the claim to a group.
REGROUPS_ANNOTATION = "awx.ansible.com/regroups"
S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
BACKUPS = mount("backups", BACKUPS_PATH)
CHECKING_SCRIPTS = ("keys.sh", "dump-facts.sh", "check-files.sh")
_RCLONE_IMAGE = "docker.io/rclone/rclone:1.73.3"


class Place(Model):
    """Where a backup is, or goes."""

    claim: str = ""
    s3: S3 | None = None
    folder: str = ""
    encryption_secret: str = ""  # for the claim
    sealed_by: str = ""  # the uid of its AWXBackup, where it is known to be sealed

    @property
    def keys(self) -> str:
        """The Secret that opens what is read here."""
        return self.s3.encryption_secret if self.s3 else self.encryption_secret

    @property
    def key_field(self) -> str:
        return "s3.encryption_secret" if self.s3 else "encryption_secret"

    @property
    def is_fetched(self) -> bool:
        """It is read from a copy on the node's disk."""
        return bool(self.s3 or self.encryption_secret)

    @property
    def title(self) -> str:
        return f"s3://{self.s3.location()}" if self.s3 else f"Claim {self.claim}"


@dataclass(frozen=True)
class OperationPods(Jobs):
    name: str
    uid: str
    options: WorkOptions
    labels: Mapping[str, str]
    s3_secret: Secret | None = None
    # Whether the claim of that name may be given to a group.
    may_regroup: Callable[[str], bool] = lambda _: True
    has_account: bool = False  # whether the AWX's ServiceAccount exists
    # The one node that can mount the claim of that name just now, if there is such a one.
    node_of: Callable[[str], str] = lambda _: ""
    client_major: int = 0  # of the server or the dump, if that is known
    key_secrets: Sequence[Secret] = ()  # so that a Job which has failed starts anew when they change

    @property
    def pull_secret_names(self) -> list[str]:
        return [name for name in (*self.options.pull_secrets, *self.instance.pull_secrets) if name]

    @property
    def postgres_image(self) -> str:
        repository, tag = self.options.postgres_image, self.options.postgres_image_version
        return f"{repository}:{tag}" if repository and tag else self.instance.client_image(self.client_major)

    @property
    def skips_data(self) -> bool:
        return isinstance(self.options, OperationOptions) and self.options.postgres_skip_data

    def tool(
        self,
        name: str,
        scripts: Sequence[str],
        *,
        arguments: Iterable[str] = (),
        env: Iterable[Object] = (),
        mounts: Iterable[Object] = (BACKUPS,),
    ) -> Object:
        """A container of PostgreSQL's image."""
        return self.container(
            name,
            self.postgres_image,
            self.options.resources,
            command=script_command("bash", scripts, arguments),
            env=[*self._own_variables, *env, *variables(TMPDIR=SCRATCH["mountPath"])],
            mounts=[*mounts, SCRATCH],
            security=container_security(
                self.instance, any_user_will_do=runs_as_any_user(self.postgres_image)
            ),
        )

    def rclone(
        self,
        name: str,
        place: Place,
        *scripts: str,
        env: Iterable[Object] = (),
        mounts: Iterable[Object] = (BACKUPS,),
    ) -> Object:
        s3, secret, mounts = place.s3, self.s3_secret, [*mounts, SCRATCH]
        env = [*place_variables(place), *self._own_variables, *env]
        if s3:
            env += [*_remote_variables(s3), *variables(**self.instance.proxies)]
            if secret and secret.data.get("ca.crt"):
                env += variables(RCLONE_CA_CERT="/s3/ca.crt")
                mounts.append(mount("s3-authority", "/s3"))
        chosen = s3 or self.options.s3
        return self.container(
            name,
            (chosen and chosen.image) or self.instance.environment.related_image("RCLONE") or _RCLONE_IMAGE,
            self.options.resources,
            command=script_command("/bin/sh", ["folders.sh", "seal.sh", "s3.sh", *scripts]),
            env=env,
            mounts=mounts,
            security=container_security(self.instance, any_user_will_do=True),
        )

    def reader(self, name: str, place: Place, script: str, env: Iterable[Object] = ()) -> Object:
        """An rclone container with the claim at /vault and the keys at /keys."""
        vault = [mount("vault", "/vault")] if place.claim else []
        keys = [mount("keys", "/keys")] if place.keys else []
        return self.rclone(name, place, script, env=env, mounts=[BACKUPS, *vault, *keys])

    def fetching(self, place: Place, *large_files: str, needs_facts: bool = False) -> list[Object]:
        """What has to run before a container finds the backup's files in its folder."""
        env = variables(
            SMALL_FILES=",".join(SMALL_FILES),
            LARGE_FILES=",".join(large_files),
            NEEDS_FACTS=str(needs_facts).lower(),
            SEALED_BY=place.sealed_by,
        )
        return [self.reader("download", place, "fetch-backup.sh", env)] if place.is_fetched else []

    def operation_job(
        self,
        purpose: str,
        place: Place,
        steps: Sequence[Object],
        awx_volumes: Sequence[Object] | None = None,
        *,
        volumes: Sequence[Object] = (),
        beside: Sequence[Object] = (),
    ) -> Object:
        """The steps run in turn, the last `beside` those. Without `awx_volumes`, the AWX need not exist."""
        instance, options, secret = self.instance, self.options, self.s3_secret
        steps, beside = (
            [item | {"imagePullPolicy": options.image_pull_policy} for item in group]
            for group in (steps, beside)
        )
        # A cloud identity is bound to an account, so whatever reaches the bucket has the upload's.
        as_awx = awx_volumes is not None or (place.s3 and self.has_account)
        account = (place.s3 and place.s3.service_account) or (instance.name if as_awx else "")
        pod = self.job_pod(
            steps[:-1],
            steps[-1],
            [*(awx_volumes or []), *self._volumes_for(place, steps), *volumes],
            serviceAccountName=account,
            automountServiceAccountToken=False,
            imagePullSecrets=pull_secrets(self.pull_secret_names),
            nodeSelector=options.db_management_pod_node_selector
            or self.own_or_shared("task", "node_selector"),
        )
        pod["containers"] += beside
        regroups = not place.claim or self.may_regroup(place.claim)
        security = with_groups(
            pod.pop("securityContext", {}), instance, self.postgres_image, may_regroup=regroups
        )
        pod |= present(securityContext=security)
        # Without `part-of`, the installer does not take the Job for one of its own.
        labels = {key: value for key, value in self.labels.items() if key != f"{LABEL}part-of"}
        labels |= {OPERATION_LABEL: self.uid, PURPOSE_LABEL: purpose}
        read = [
            item.data
            for item in (self.inputs.database, self.inputs.ca_bundle, secret, *self.key_secrets)
            if item
        ]
        name, annotations = shortened(self.name, f"-{purpose}"), self.own_or_shared("task", "annotations")
        job = job_manifest(name, labels, pod, annotations, checksum(pod, annotations, read))
        job["spec"]["template"]["metadata"] = {
            "labels": labels | instance.labels,
            "annotations": {**annotations},
        }
        job["metadata"]["annotations"] |= present(**{REGROUPS_ANNOTATION: place.claim if regroups else ""})
        job["spec"]["backoffLimit"] = 2
        job = for_maintenance(job, instance)
        pin(pod_spec(job), self.node_of(place.claim))
        return job

    def _volumes_for(self, place: Place, steps: Sequence[Object]) -> list[Object]:
        used = {item["name"] for step in steps for item in step.get("volumeMounts", [])}
        claim = "vault" if "vault" in used else "backups"
        secrets = {
            "keys": place.keys,
            "claim-keys": place.encryption_secret,
            "bucket-keys": place.s3.encryption_secret if place.s3 else "",
        }
        volumes = [
            empty_volume(SCRATCH["name"]),
            empty_volume("backups"),
            *([claim_volume(claim, place.claim)] if place.claim else []),
            *(secret_volume(name, secret) for name, secret in secrets.items() if name in used),
        ]
        if "s3-authority" in used and self.s3_secret:
            volumes.append(secret_volume("s3-authority", self.s3_secret.name, {"ca.crt": "ca.crt"}))
        return volumes

    @property
    def _own_variables(self) -> list[Object]:
        return variables(
            BACKUP_UID=self.uid,
            SKIP_DATA=str(self.skips_data).lower(),
            SAVED_FILES=" ".join(SAVED_FILES),
            ALL_FILES=",".join(ALL_FILES),
        )


def pin(pod: Object, node: str) -> None:
    """After its checksum is taken: a pod that has its volume stays, wherever the volume's other users go."""
    if node:
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        pod["affinity"] = {"nodeAffinity": required}


def place_variables(place: Place) -> list[Object]:
    return variables(PLACE=place.title, FOLDER=place.folder, KEY_FIELD=place.key_field)


def _remote_variables(s3: S3) -> list[Object]:
    remote = present(
        TYPE="s3",
        PROVIDER="Other" if s3.endpoint else "AWS",
        ENDPOINT=s3.endpoint,
        REGION=s3.region,
        ENV_AUTH="true",
        NO_CHECK_BUCKET="true",
    ) | {key.upper(): value for key, value in s3.options.items()}
    return [
        *variables(**{f"RCLONE_CONFIG_S3_{key}": value for key, value in remote.items()}),
        *variables(REMOTE=s3.location()),
        *(variables_from_secret(s3.secret, **{key: key for key in S3_KEYS}) if s3.secret else []),
    ]
