"""AWX's ping and login, and some views under /api/standin/ that AWX does not have."""

import base64
import functools
import json

from django.conf import settings
from django.contrib.auth import authenticate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from awx import __version__
from awx.main import jobs
from awx.main.models import Credential, Instance, InstanceGroup


def ping(request):
    instances = list(Instance.objects.exclude(node_type="hop"))  # An empty database ends here, in a 500.
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return HttpResponseRedirect("/migrations_notran/")
    return JsonResponse(
        {
            "ha": len(instances) > 1,
            "version": __version__,
            "active_node": settings.CLUSTER_HOST_ID,
            "instances": [
                {
                    "node": instance.hostname,
                    "node_type": instance.node_type,
                    "uuid": instance.uuid,
                    "heartbeat": instance.last_seen,
                    "capacity": instance.capacity,
                    "version": instance.version,
                }
                for instance in instances
            ],
            "instance_groups": list(InstanceGroup.objects.values("name")),
        }
    )


def needs_login(view):
    @functools.wraps(view)
    def checked(request, **arguments):
        basic = request.headers.get("Authorization", "").removeprefix("Basic ")
        username, _, password = base64.b64decode(basic).decode().partition(":")
        request.user = username and authenticate(username=username, password=password)
        if not request.user:
            return JsonResponse({"detail": "Invalid username/password."}, status=401)
        return view(request, **arguments)

    return checked


@needs_login
def me(request):
    user = {name: getattr(request.user, name) for name in ("id", "username", "email", "is_superuser")}
    return JsonResponse({"count": 1, "results": [user]})


@needs_login
def loaded_setting(request, name):
    return JsonResponse({"value": getattr(settings, name, None)}, json_dumps_params={"default": repr})


@needs_login
def decrypted_password(request, name):
    return JsonResponse({"value": get_object_or_404(Credential, name=name).get_input("password")})


@needs_login
def add(request, make):
    return JsonResponse({"id": make(**json.loads(request.body)).pk})


urlpatterns = [
    path("api/v2/ping/", ping),
    path("api/v2/me/", me),
    path("api/standin/settings/<name>/", loaded_setting),
    path("api/standin/credentials/<name>/", decrypted_password),
    path("api/standin/jobs/", add, {"make": jobs.submit}),
    path("api/standin/schedules/", add, {"make": jobs.add_schedule}),
    path("api/standin/secrets/", add, {"make": jobs.add_secrets}),
    path("migrations_notran/", lambda request: HttpResponse("The stand-in is being upgraded.")),
]
