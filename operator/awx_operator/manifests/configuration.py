"""The ConfigMaps, the credentials Secret and the service account of an instance."""

from importlib.resources import files

import jinja2

from awx_operator.core.objects import Object, manifest
from awx_operator.manifests import receptor
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.parts import SCRIPTS, secret
from awx_operator.manifests.settings import (
    HTTP_PORT,
    HTTPS_PORT,
    credential_files,
    hold_settings,
    settings_file,
)
from awx_operator.spec.awx import AWXSpec

_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
# Compiled at import, so that runs forked from the warm parent do not pay for it.
_NGINX, _UWSGI, _REDIRECT = (
    _JINJA.from_string(files(__package__).joinpath("templates", name).read_text())
    for name in ("nginx.conf.j2", "uwsgi.ini.j2", "redirect.html.j2")
)
# AWX runs as another user than redis, hence the socket's mode.
_REDIS = "port 0\nbind 127.0.0.1\nunixsocket /var/run/redis/redis.sock\nunixsocketperm 777\n"
DRAIN_SCRIPTS = {
    f"termination-{part}": SCRIPTS[f"termination-{part}.sh"] for part in ("env", "master", "waiter")
}


def config_files(instance: Instance) -> dict[str, str]:
    spec = instance.spec
    return {
        "environment": "AWX_SKIP_MIGRATIONS=true\n",
        "settings": settings_file(spec) + hold_settings(instance),
        "nginx_conf": _nginx(spec),
        "uwsgi_conf": _UWSGI.render(spec=spec),
        "redis_conf": _REDIS,
        "receptor_conf": receptor.control_node_config(spec.receptor_log_level),
    }


def loopback_files() -> dict[str, str]:
    """For one small web container that nothing outside its pod can reach."""
    spec = AWXSpec(uwsgi_processes=1)
    return {
        "nginx.conf": _nginx(spec, "127.0.0.1:"),
        "uwsgi.ini": _UWSGI.render(spec=spec),
        "redis.conf": _REDIS,
    }


def _nginx(spec: AWXSpec, only: str = "") -> str:
    prefix, queue = spec.url_prefix, spec.uwsgi_listen_queue_size
    websockets = [f"{prefix}/websocket/", f"{prefix}/api/websocket/"]
    if spec.api_urlpattern_prefix:
        websockets.append(f"{prefix}/api/{spec.api_urlpattern_prefix}/v2/websocket/")
    return _NGINX.render(
        spec=spec,
        prefix=prefix,
        websocket_paths=websockets,
        addresses=[only] if only or spec.ipv6_disabled else ["", "[::]:"],
        http_port=HTTP_PORT,
        https_port=HTTPS_PORT,
        backlog=queue if spec.nginx_listen_queue_size is None else spec.nginx_listen_queue_size,
        connections=max(1024, spec.nginx_worker_connections or queue),
    )


def config_maps(instance: Instance) -> dict[str, Object | None]:
    """By name; None for one that this spec does not want."""
    spec, names = instance.spec, instance.names
    contents = {
        names.config: config_files(instance),
        names.drain_scripts: DRAIN_SCRIPTS if spec.termination_grace_period_seconds is not None else {},
        names.proxy_variables: instance.proxies,
        names.redirect_page: (
            {"redirect-page.html": _REDIRECT.render(url=spec.public_base_url)} if spec.public_base_url else {}
        ),
    }
    return {
        name: manifest("ConfigMap", name, instance.labels, data=data) if data else None
        for name, data in contents.items()
    }


def credentials(instance: Instance, inputs: Inputs) -> Object:
    data = {name: text.encode() for name, text in credential_files(instance, inputs).items()}
    return secret(instance.names.credentials, instance.labels, data)


def service_account(instance: Instance) -> Object:
    return manifest(
        "ServiceAccount", instance.name, instance.labels, instance.spec.service_account_annotations
    )


def permissions(instance: Instance) -> list[Object]:
    """What receptor needs to run jobs as pods."""
    name = instance.name
    verbs = {
        "pods": ["get", "list", "watch", "create", "update", "patch", "delete"],
        "pods/log": ["get"],
        "pods/attach": ["create"],
        "secrets": ["get", "create", "delete"],
    }
    rules = [
        {"apiGroups": [""], "resources": [resource], "verbs": allowed} for resource, allowed in verbs.items()
    ]
    return [
        manifest("Role", name, instance.labels, rules=rules),
        manifest(
            "RoleBinding",
            name,
            instance.labels,
            roleRef={"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
            subjects=[{"kind": "ServiceAccount", "name": name}],
        ),
    ]
