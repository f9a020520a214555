"""AWX's Python settings. Every value is written with repr(), so any text arrives intact."""

from collections.abc import Mapping
from typing import Any

from awx_operator.core.objects import Object
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import Instance
from awx_operator.spec.annotations import Hold
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.values import amount

HTTP_PORT = 8052
HTTPS_PORT = 8053
PROJECTS_PATH = "/var/lib/awx/projects"
LDAP_CA_PATH = "/etc/openldap/certs/ldap-ca.crt"

# Users' extra_settings rely on these imports.
_PREAMBLE = """\
import os
import socket

from django_auth_ldap.config import *

with open("/etc/tower/SECRET_KEY", "rb") as _key_file:
    SECRET_KEY = _key_file.read().strip()
CLUSTER_HOST_ID = socket.gethostname()
SYSTEM_UUID = os.environ.get("MY_POD_UID", "00000000-0000-0000-0000-000000000000")
"""

_CONSTANT = {
    "IS_K8S": True,
    "AWX_AUTO_DEPROVISION_INSTANCES": True,
    "AWX_PROOT_ENABLED": False,
    "ALLOWED_HOSTS": ["*"],
    "USE_X_FORWARDED_PORT": True,
    "INTERNAL_API_URL": f"http://127.0.0.1:{HTTP_PORT}",
    "BROADCAST_WEBSOCKET_PORT": HTTP_PORT,
    "BROADCAST_WEBSOCKET_PROTOCOL": "http",
    "STATIC_ROOT": "/var/lib/awx/public/static",
    "PROJECTS_ROOT": PROJECTS_PATH,
    "JOBOUTPUT_ROOT": "/var/lib/awx/job_status",
    "ADMINS": (),
    "SERVER_EMAIL": "root@localhost",
    "DEFAULT_FROM_EMAIL": "webmaster@localhost",
    "EMAIL_SUBJECT_PREFIX": "[AWX] ",
    "EMAIL_HOST": "localhost",
    "EMAIL_PORT": 25,
    "EMAIL_HOST_USER": "",
    "EMAIL_HOST_PASSWORD": "",
    "EMAIL_USE_TLS": False,
}


def settings_file(spec: AWXSpec) -> str:
    values: Object = _CONSTANT | {
        "STATIC_URL": f"{spec.url_prefix}/static/",
        "CSRF_COOKIE_SECURE": spec.csrf_cookie_secure,
        "SESSION_COOKIE_SECURE": spec.session_cookie_secure,
        "RECEPTOR_LOG_LEVEL": spec.receptor_log_level,
    }
    if spec.api_urlpattern_prefix:
        values["OPTIONAL_API_URLPATTERN_PREFIX"] = spec.api_urlpattern_prefix
    limits = spec.task_resource_requirements.limits
    if "memory" in limits:
        values["SYSTEM_TASK_ABS_MEM"] = limits["memory"]
    if "cpu" in limits:
        values["SYSTEM_TASK_ABS_CPU"] = limits["cpu"]
        if (cores := int(amount(limits["cpu"]))) > 4:
            values["JOB_EVENT_WORKERS"] = cores
    return _PREAMBLE + _assignments(values) + "".join(f"{item.line}\n" for item in spec.extra_settings)


def hold_settings(instance: Instance) -> str:
    """After the user's own, which must not undo them."""
    if not instance.hold:
        return ""
    # The reaper deletes every pod that is labelled with a job which this database takes for finished.
    tasks = ["tower_scheduler", *(["k8s_reaper", "gather_analytics"] if instance.is_quiet else [])]
    values: Object = {"START_TASK_LIMIT": 0} if instance.hold is Hold.ALL else {}
    if instance.is_quiet:
        # A file wins over the database only where it differs from AWX's default, so ENABLED would not do.
        values["LOG_AGGREGATOR_LOGGERS"] = []
    return "".join(f"CELERYBEAT_SCHEDULE.pop({task!r}, None)\n" for task in tasks) + _assignments(values)


def credential_files(instance: Instance, inputs: Inputs) -> dict[str, str]:
    environments = {
        "GLOBAL_JOB_EXECUTION_ENVIRONMENTS": instance.job_environments,
        "CONTROL_PLANE_EXECUTION_ENVIRONMENT": instance.images.control_plane,
    }
    return {
        "credentials.py": _database_file(instance.spec, inputs),
        "ldap.py": _ldap_file(inputs),
        "execution_environments.py": _assignments(environments),
    }


def connection_options(spec: AWXSpec, inputs: Inputs) -> dict[str, str]:
    """libpq's options for AWX's database, the same for everything that connects."""
    options = {"sslmode": inputs.database.word("sslmode", "prefer")}
    if options["sslmode"] in ("verify-ca", "verify-full"):
        options["sslrootcert"] = spec.ca_trust_bundle
    if attributes := inputs.database.word("target_session_attrs"):
        options["target_session_attrs"] = attributes
    return options


def _database_file(spec: AWXSpec, inputs: Inputs) -> str:
    database, options = inputs.database, connection_options(spec, inputs)
    listener: Object = {"keepalives": int(spec.postgres_keepalives)}
    if spec.postgres_keepalives:
        listener["keepalives_idle"] = spec.postgres_keepalives_idle
        listener["keepalives_interval"] = spec.postgres_keepalives_interval
        listener["keepalives_count"] = spec.postgres_keepalives_count
    if "target_session_attrs" in options:
        listener["target_session_attrs"] = options["target_session_attrs"]
    connection = {
        "ENGINE": "awx.main.db.profiled_pg",
        "ATOMIC_REQUESTS": True,
        "HOST": database.word("host"),
        "PORT": database.word("port"),
        "NAME": database.text("database"),
        "USER": database.text("username"),
        "PASSWORD": database.text("password"),
        "OPTIONS": options,
    }
    return _assignments(
        {
            "DATABASES": {"default": connection},
            "LISTENER_DATABASES": {"default": {"OPTIONS": listener}},
            "BROADCAST_WEBSOCKET_SECRET": inputs.websocket.text("secret"),
        }
    )


def _ldap_file(inputs: Inputs) -> str:
    text = "AUTH_LDAP_GLOBAL_OPTIONS = {}\n"
    if inputs.ldap_ca:
        options = f"ldap.OPT_X_TLS_REQUIRE_CERT: True, ldap.OPT_X_TLS_CACERTFILE: {LDAP_CA_PATH!r}"
        text = f"import ldap\n\nAUTH_LDAP_GLOBAL_OPTIONS = {{{options}}}\n"
    if inputs.ldap_password:
        text += _assignments({"AUTH_LDAP_BIND_PASSWORD": inputs.ldap_password.text("ldap-password")})
    return text


def _assignments(values: Mapping[str, Any]) -> str:
    return "".join(f"{name} = {value!r}\n" for name, value in values.items())
