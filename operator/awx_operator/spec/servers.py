"""AWX fields: Django settings, and the servers inside the pods."""

from typing import Annotated

from pydantic import AfterValidator

from awx_operator.spec.base import Count, Model, Positive, Stored
from awx_operator.spec.python_settings import ExtraSetting, check_settings
from awx_operator.spec.values import ObjectName, Switch, matching


class SettingsFile(Model):
    name: ObjectName
    """The object that holds the file."""
    key: Annotated[str, matching(r"[-._a-zA-Z0-9]{1,253}", "a key of a ConfigMap or Secret")]
    """The key, which is also the file's name. AWX loads names that end in `.py`."""


class SettingsFiles(Model):
    configmaps: list[SettingsFile] = []
    """Files from ConfigMaps."""
    secrets: list[SettingsFile] = []
    """Files from Secrets."""


class Servers(Model):
    """Settings and servers"""

    extra_settings: Annotated[list[ExtraSetting], AfterValidator(check_settings)] = []
    """Lines `setting = value` at the end of `settings.py`."""
    extra_settings_files: SettingsFiles = SettingsFiles()
    """Python files to mount in `/etc/tower/conf.d`."""
    csrf_cookie_secure: Switch = False
    """`"true"` sends the CSRF cookie over HTTPS only."""
    session_cookie_secure: Switch = False
    """`"true"` sends the session cookie over HTTPS only."""
    receptor_log_level: Annotated[
        str, matching(r"(?i)debug|info|warning|error", "debug, info, warning or error")
    ] = "info"
    """`debug`, `info`, `warning` or `error`."""
    uwsgi_processes: Positive = 5
    """API workers in each web pod."""
    uwsgi_listen_queue_size: Positive = 128
    """Requests that may wait for a worker. Over 128 the pod sets the sysctl `net.core.somaxconn`."""
    nginx_worker_processes: Positive = 1
    """Workers of nginx in each web pod."""
    nginx_worker_cpu_affinity: Annotated[
        str, matching(r"auto( +[01]+)?|[01][01 ]*", "`auto` or CPU masks such as 01 10")
    ] = "auto"
    """`auto`, or one CPU mask for each worker."""
    nginx_worker_connections: Count | None = None
    """Connections of each worker, at least 1024. Default: `uwsgi_listen_queue_size`."""
    nginx_listen_queue_size: Count | None = None
    """The backlog of nginx, when over 511. Default: `uwsgi_listen_queue_size`."""
    nginx_client_max_body_size: Count = 5
    """The largest request body, in megabytes."""
    ca_trust_bundle: str = "/etc/pki/tls/certs/ca-bundle.crt"
    """The file that verifies the database under `sslmode` `verify-ca` or `verify-full`."""
    postgres_keepalives: Stored[bool] = True
    """Send TCP keep-alives on connections that wait for notifications."""
    postgres_keepalives_idle: Stored[Count] = 5
    """Idle seconds before the first keep-alive."""
    postgres_keepalives_interval: Stored[Count] = 5
    """Seconds between keep-alives."""
    postgres_keepalives_count: Stored[Count] = 5
    """Lost keep-alives after which the connection is dropped."""
