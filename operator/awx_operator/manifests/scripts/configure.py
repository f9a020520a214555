"""Gives AWX the pod for its playbooks and the account for its metrics, or takes them away again.

It runs in `awx-manage shell`, and can run again.
"""

import hashlib
import os
import sys
from datetime import datetime, timezone
from pathlib import Path
from typing import NoReturn

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import transaction

HEADER = "# From the AWX resource. An edit ends that, unless it has execution_pod_template. "
EARLIER = "#| "
ACCOUNT = "awx-operator-metrics"


def refuse(message: str) -> NoReturn:
    print(f"[Conflict] {message}")
    Path("/dev/termination-log").write_text(f"[Conflict] {message}")
    sys.exit(65)


def signed(text: str) -> str:
    return f"{HEADER}{hashlib.sha256(text.strip().encode()).hexdigest()[:16]}\n{text.strip()}"


def next_text(present: str, wanted: str, overwrite: bool) -> str:
    """An administrator's text is kept in comments, and comes back when the field goes."""
    body = present.partition("\n")[2]
    earlier = present
    if present.strip() == signed(body):
        kept = [line for line in body.split("\n") if line.startswith(EARLIER.strip())]
        earlier = "\n".join(line[len(EARLIER) :] for line in kept)
    if not wanted or (earlier.strip() and not overwrite):
        return earlier
    return signed(wanted + "".join(f"{EARLIER}{line}\n" for line in earlier.splitlines()))


def set_pod(wanted: str, overwrite: bool) -> None:
    if getattr(settings, "DEFAULT_EXECUTION_QUEUE_POD_SPEC_OVERRIDE", ""):
        if overwrite:
            refuse("The setting DEFAULT_EXECUTION_QUEUE_POD_SPEC_OVERRIDE would undo execution_pod_template")
        wanted = ""
    groups = apps.get_model("main", "InstanceGroup").objects
    name = getattr(settings, "DEFAULT_EXECUTION_QUEUE_NAME", "default")
    # The first task pod may not have made it yet.
    group, _ = groups.select_for_update().get_or_create(name=name, defaults={"is_container_group": True})
    text = next_text(group.pod_spec_override, wanted, overwrite)
    groups.filter(pk=group.pk).update(pod_spec_override=text)
    whose = "the operator's" if text.startswith(HEADER) else "an administrator's" if text else "AWX's own"
    print(f"Container group {name} has {whose} pod specification.")


def set_account(token: str) -> None:
    """It has no password, and its token can only read."""
    users = get_user_model().objects
    user = users.filter(username=ACCOUNT).first()
    if user and user.has_usable_password():
        if token:
            refuse(f"AWX has a user {ACCOUNT} with a password, who is not the operator's; rename that user")
    elif token:
        tokens = apps.all_models["main"].get("oauth2accesstoken")
        if not tokens:
            refuse("This build of AWX has no OAuth 2 tokens, which the field metrics needs; turn it off")
        user = user or users.create_user(ACCOUNT)
        user.is_system_auditor = True
        tokens.objects.filter(user=user).exclude(token=token).delete()
        rights = {"scope": "read", "expires": datetime(2999, 1, 1, tzinfo=timezone.utc)}  # noqa: UP017 - AWX 23 has Python 3.9
        tokens.objects.update_or_create(user=user, token=token, defaults=rights)
        print(f"User {ACCOUNT} can read the metrics.")
    elif user:
        user.delete()
        print(f"User {ACCOUNT} is removed.")


if "POD_SPEC" in os.environ:
    with transaction.atomic():
        set_pod(os.environ["POD_SPEC"], os.environ["OVERWRITE"] == "true")
        set_account(os.environ.get("METRICS_TOKEN", "").strip())
