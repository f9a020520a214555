"""AWX fields: the instance as a whole, its Secrets and its images."""

from typing import Annotated

from awx_operator.spec.base import Inert, Model, Stored
from awx_operator.spec.values import ImagePart, ObjectName, PullPolicy, SecretName, matching

NoLog = Stored[
    Annotated[bool, Inert("secret values are always redacted, and errors always shown", warn=False)]
]
_OWN_TYPE = Inert("the operator knows its resource's type")


class General(Model):
    """General"""

    admin_user: Stored[str] = "admin"
    """The superuser to create. An existing user is left as it is."""
    admin_email: str = "test@example.com"
    """The address given to that user when it is created."""
    create_preload_data: Stored[bool] = True
    """Add the demo organization, project and job template to a database without organizations."""
    auto_upgrade: Stored[bool] = True
    """False freezes an instance once it has been ready: nothing is changed, but health is still reported."""
    idle_deployment: bool = False
    """Scale web, task and a managed database to zero. Turning it off brings the same counts back."""
    set_self_labels: Stored[bool] = True
    """Put the four `app.kubernetes.io` labels on this resource too."""
    additional_labels: list[str] = []
    """Keys of this resource's labels to copy onto the objects made for it."""
    development_mode: bool = False
    """Mount AWX's source from `/awx_devel` on the node."""
    deployment_type: Annotated[
        str, matching(r"[a-z]([-a-z0-9]{0,40}[a-z0-9])?", "a short lower-case name")
    ] = "awx"
    """The product's name in labels and in default names. It cannot change after the install."""
    no_log: NoLog = True
    """Upstream's switch for hiding task output."""
    kind: Annotated[str, _OWN_TYPE] = "AWX"
    """The resource's own kind."""
    api_version: Annotated[str, _OWN_TYPE] = "awx.ansible.com/v1beta1"
    """The resource's own API version."""


class Secrets(Model):
    """Secrets"""

    admin_password_secret: ObjectName = ""
    """Holds the `password` of the superuser, which is applied whenever it changes.
    Default: `NAME-admin-password`, generated."""
    secret_key_secret: ObjectName = ""
    """Holds `secret_key`, which encrypts credentials in the database. Default: `NAME-secret-key`,
    generated."""
    broadcast_websocket_secret: ObjectName = ""
    """Holds `secret`, shared by pods to relay job output. Default: `NAME-broadcast-websocket`, generated."""
    postgres_configuration_secret: ObjectName = ""
    """Holds `host`, `port`, `database`, `username`, `password`, and optionally `sslmode`,
    `target_session_attrs` and `type`. With `type: managed` the operator runs the database.
    Default: `NAME-postgres-configuration`, generated."""
    old_postgres_configuration_secret: ObjectName = ""
    """Holds the five connection values of a database to copy once into the new, empty one.
    Default: `NAME-old-postgres-configuration`, if it exists."""
    ee_pull_credentials_secret: ObjectName = ""
    """Holds `url`, `username`, `password` and optionally `ssl_verify`, for pulling execution environments."""
    bundle_cacert_secret: ObjectName = ""
    """Holds `bundle-ca.crt`, authorities to trust beside the system's."""
    ldap_cacert_secret: ObjectName = ""
    """Holds `ldap-ca.crt`, the LDAP server's authority."""
    ldap_password_secret: ObjectName = ""
    """Holds `ldap-password`, the LDAP bind password."""
    garbage_collect_secrets: Stored[bool] = False
    """Generate Secrets so that they are deleted with this resource. The database volume is not."""


class ExecutionEnvironment(Model):
    name: str
    """Its name in AWX."""
    image: str
    """Its image, with a tag."""


class PullSecrets(Model):
    image_pull_secrets: list[SecretName] = []
    """Secrets with which the pods' images are pulled."""


class Images(PullSecrets):
    """Images"""

    image: ImagePart = ""
    """AWX's repository; needs `image_version`. For a digest, end it with `@sha256`."""
    image_version: ImagePart = ""
    """The tag or digest of `image`."""
    redis_image: ImagePart = ""
    """Redis's repository; needs `redis_image_version`."""
    redis_image_version: ImagePart = ""
    """The tag or digest of `redis_image`."""
    postgres_image: ImagePart = ""
    """PostgreSQL's repository; needs `postgres_image_version`."""
    postgres_image_version: ImagePart = ""
    """The tag or digest of `postgres_image`."""
    init_container_image: ImagePart = ""
    """The repository for init containers; needs `init_container_image_version`."""
    init_container_image_version: ImagePart = ""
    """The tag or digest of `init_container_image`."""
    init_projects_container_image: ImagePart = ""
    """The image, with a tag, that prepares the projects volume."""
    control_plane_ee_image: ImagePart = ""
    """The image, with a tag, that runs receptor and project updates."""
    ee_images: list[ExecutionEnvironment] | None = None
    """The execution environments to register. Default: `awx-ee` at `latest` and at AWX's default version."""
    image_pull_policy: Stored[PullPolicy] = "IfNotPresent"
    """When every container's image is pulled."""
    image_pull_secret: SecretName = ""
    """Deprecated: one pull Secret, used in place of `image_pull_secrets`."""
