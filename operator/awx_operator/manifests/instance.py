"""One AWX as the builders see it: its spec, with images, names and labels worked out."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from awx_operator.manifests.names import Names
from awx_operator.manifests.parts import POSTGRES_MAJOR, label_value
from awx_operator.spec.annotations import Hold
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.database import BUILT_MAJORS
from awx_operator.spec.environment import Environment

LABEL = "app.kubernetes.io/"
POSTGRES_USER_ID = 26
_RELEASE = re.compile(r"(\d\d)\.(\d{1,2})\.(\d{1,2})(?!\d)")
_POSTGRES_MAJOR = re.compile(r"(?:postgres(?:ql)?-?|:(?:pg)?)(1\d|2[01])(?!\d)")


@dataclass(frozen=True)
class Images:
    awx: str
    redis: str
    postgres: str
    control_plane: str
    init: str
    init_projects: str


def image_tag(image: str) -> str:
    """The tag or digest, as the version label has it."""
    _, colon, tag = image.rpartition("/")[2].rpartition(":")
    return tag if colon else "latest"


def image_fields(image: str) -> dict[str, str]:
    """The two fields of an AWX that name this image."""
    suffix = f":{image_tag(image)}"
    return {"image": image.removesuffix(suffix), "image_version": suffix[1:]}


def major_of(image: str) -> int | None:
    """PostgreSQL's major version, where the image's name or tag tells it."""
    found = _POSTGRES_MAJOR.search(image.partition("@sha256")[0].rpartition("/")[2])
    return int(found[1]) if found else None


def release(version: str) -> tuple[int, ...] | None:
    """The numbers of an AWX release. Other tags, such as `latest` or `1.0.3`, tell nothing."""
    match = _RELEASE.match(version)
    return tuple(map(int, match.groups())) if match else None


@dataclass(frozen=True)
class Instance:
    name: str
    spec: AWXSpec
    environment: Environment
    own_labels: dict[str, str] = field(default_factory=dict)
    openshift: bool = False
    # The group that pods give to the volumes of the database and of backups; None leaves them as they are.
    volume_group: int | None = POSTGRES_USER_ID
    # Its spec has been completed to pass Pod Security `restricted`.
    is_restricted: bool = False
    hold: Hold = Hold.NONE
    # A restored copy that has not been released, and must not act as the original.
    is_quiet: bool = False
    # In the names of the managed database. With an image of the user's, the server may be of another version.
    postgres_major: int = POSTGRES_MAJOR
    # The image that the server keeps, where the spec's is for another version than the data's.
    kept_postgres_image: str = ""

    @cached_property
    def names(self) -> Names:
        return Names(self.name, self.spec.deployment_type, self.postgres_major)

    @cached_property
    def images(self) -> Images:
        spec, related, version = self.spec, self.environment.related_image, self.environment.awx_version
        execution = f"quay.io/ansible/awx-ee:{version}"

        def pair(repository: str, tag: str) -> str:
            return f"{repository}:{tag}" if repository and tag else ""

        return Images(
            awx=pair(spec.image, spec.image_version) or related("AWX") or f"quay.io/ansible/awx:{version}",
            redis=pair(spec.redis_image, spec.redis_image_version)
            or related("AWX_REDIS")
            or "docker.io/redis:7",
            postgres=self.kept_postgres_image or self.own_postgres_image or self.usual_postgres_image,
            control_plane=spec.control_plane_ee_image or related("CONTROL_PLANE_EE") or execution,
            init=pair(spec.init_container_image, spec.init_container_image_version)
            or related("AWX_INIT_CONTAINER")
            or execution,
            init_projects=spec.init_projects_container_image
            or related("AWX_INIT_PROJECTS_CONTAINER")
            or "quay.io/centos/centos:stream9",
        )

    @property
    def own_postgres_image(self) -> str:
        repository, tag = self.spec.postgres_image, self.spec.postgres_image_version
        return f"{repository}:{tag}" if repository and tag else ""

    @property
    def usual_postgres_image(self) -> str:
        first = (
            self.environment.related_image("AWX_POSTGRES")
            or f"quay.io/sclorg/postgresql-{POSTGRES_MAJOR}-c9s:latest"
        )
        return first if self.postgres_major == POSTGRES_MAJOR else self._sibling(first, self.postgres_major)

    def client_image(self, major: int = 0) -> str:
        """One whose programs can dump a server of that version, and read its dumps. 0: it is not known."""
        usual = self.images.postgres
        if major <= (major_of(usual) or POSTGRES_MAJOR):
            return usual
        return self._sibling(usual, next((item for item in BUILT_MAJORS if item >= major), BUILT_MAJORS[-1]))

    def _sibling(self, usual: str, built: int) -> str:
        # A mirror of one of sclorg's images is likely to have the others too, but not under the same tag.
        mirrored = re.fullmatch(r"(.*/postgresql-)\d+((?:-\w+)?)[:@].*", usual)
        return self.environment.related_image(f"AWX_POSTGRES_{built}") or (
            f"{mirrored[1]}{built}{mirrored[2]}:latest"
            if mirrored
            else f"quay.io/sclorg/postgresql-{built}-c9s:latest"
        )

    @cached_property
    def job_environments(self) -> list[dict[str, str]]:
        if self.spec.ee_images is not None:
            return [{"name": item.name, "image": item.image} for item in self.spec.ee_images]
        tags = dict.fromkeys(["latest", self.environment.awx_version])
        return [{"name": f"AWX EE ({tag})", "image": f"quay.io/ansible/awx-ee:{tag}"} for tag in tags]

    @property
    def needs_recent_postgres(self) -> bool:
        """As far as the tag tells. From this release on, AWX's locks read a setting that 13 lacks."""
        return (release(image_tag(self.images.awx)) or ()) >= (24, 6, 1)

    @cached_property
    def proxies(self) -> dict[str, str]:
        own = Environment({**self.environment.variables, **self.spec.proxy_variables})
        return own.proxies(self.name, self.names.service)

    @property
    def pull_secrets(self) -> list[str]:
        return [self.spec.image_pull_secret] if self.spec.image_pull_secret else self.spec.image_pull_secrets

    @property
    def projects_claim(self) -> str:
        """Empty when projects are not persistent."""
        spec = self.spec
        return (
            (spec.projects_existing_claim or self.names.projects_claim) if spec.projects_persistence else ""
        )

    @property
    def member_labels(self) -> dict[str, str]:
        """What marks an object as this instance's, under any version of the operator."""
        return {f"{LABEL}part-of": self.name, **self._product_labels}

    @property
    def fixed_labels(self) -> dict[str, str]:
        return self.member_labels | {
            f"{LABEL}operator-version": label_value(self.environment.operator_version)
        }

    @property
    def copied_labels(self) -> dict[str, str]:
        return {key: self.own_labels[key] for key in self.spec.additional_labels if key in self.own_labels}

    @cached_property
    def labels(self) -> dict[str, str]:
        return self.copied_labels | self.fixed_labels

    @property
    def versioned_labels(self) -> dict[str, str]:
        return self.labels | {f"{LABEL}version": label_value(image_tag(self.images.awx))}

    def selector(self, deployment: str) -> dict[str, str]:
        return {f"{LABEL}name": deployment, **self._product_labels}

    @property
    def _product_labels(self) -> dict[str, str]:
        product = self.spec.deployment_type
        return {f"{LABEL}managed-by": f"{product}-operator", f"{LABEL}component": product}
