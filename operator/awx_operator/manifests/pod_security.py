"""Running under Pod Security `restricted`, as the users that the images have anyway."""

import re
from dataclasses import replace

from awx_operator.core.objects import Object, manifest
from awx_operator.manifests.instance import POSTGRES_USER_ID, Instance

OF_POD = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
OF_CONTAINER = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
# The images' files are writable through group 0.
AWX_USER = {"runAsUser": 1000, "runAsGroup": 0}


def restricted(instance: Instance) -> Instance:
    """What the spec says goes first."""
    defaults = {"security_context_settings": AWX_USER}
    # Docker's image, which is named `postgres`, gives its files to another user.
    if re.search(r"postgresql-\d", instance.images.postgres):
        defaults["postgres_security_context_settings"] = {"runAsUser": POSTGRES_USER_ID}
    contexts = {
        field: OF_POD | OF_CONTAINER | ({} if instance.openshift else user) | given
        for field, user in defaults.items()
        if (given := getattr(instance.spec, field)).get("runAsUser") != 0
    }
    return replace(instance, spec=instance.spec.model_copy(update=contexts), is_restricted=True)


def ordinary_pod(instance: Instance) -> Object:
    """For a dry run. Only `restricted` refuses it, and the operator may not read the namespace's labels."""
    container = {"name": "trial", "image": instance.images.awx}
    return manifest("Pod", instance.names.short("trial"), instance.labels, spec={"containers": [container]})
