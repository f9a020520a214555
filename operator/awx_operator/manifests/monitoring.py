"""How Prometheus scrapes AWX's own metrics."""

from awx_operator.core.objects import Object, manifest
from awx_operator.manifests import keys, network
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.parts import secret

TOKEN_KEY = "token"


def token_name(instance: Instance) -> str:
    return f"{instance.name}-metrics-token"


def new_token(instance: Instance) -> Object:
    return secret(token_name(instance), instance.labels, {TOKEN_KEY: keys.password()})


def service_monitor(instance: Instance) -> Object:
    spec, service = instance.spec, network.service(instance)
    endpoint: Object = {
        "port": service["spec"]["ports"][-1]["name"],
        "scheme": "https" if spec.passthrough_route else "http",
        "path": f"{spec.url_prefix}/api/v2/metrics/",
        "params": {"format": ["txt"]},
        # Each scrape counts the rows of several large tables.
        "interval": "60s",
        "scrapeTimeout": "30s",
        "authorization": {"credentials": {"name": token_name(instance), "key": TOKEN_KEY}},
        "relabelings": [
            {"action": "replace", "targetLabel": label, "replacement": value}
            for label, value in (("job", "awx"), ("awx", instance.name))
        ],
    }
    if spec.web_ends_tls:  # with a certificate for the public name, not for a pod's address
        endpoint["tlsConfig"] = {"insecureSkipVerify": True}
    selector = {key: service["metadata"]["labels"][key] for key in instance.member_labels}
    body = {"selector": {"matchLabels": selector}, "endpoints": [endpoint]}
    return manifest("ServiceMonitor", instance.name, instance.labels, spec=body)
