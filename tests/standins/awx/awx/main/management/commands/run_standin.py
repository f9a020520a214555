"""Stands in for a container's daemons: uses what they use, and exits when any of it fails."""

import itertools
import os
import signal
import sys
import time
from datetime import timedelta

import psycopg
import redis
from awx import __version__
from awx.main import jobs, receptor
from awx.main.models import Instance
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.utils import timezone

HEARTBEAT_SECONDS = 10


def require(condition, what):
    if not condition:
        raise CommandError(f"real AWX needs {what}")


def listen_to_database():
    parameters = connection.get_connection_params() | settings.LISTENER_DATABASES.get("default", {}).get(
        "OPTIONS", {}
    )
    with psycopg.connect(**parameters, autocommit=True) as listener:
        listener.execute("LISTEN tower_settings_change")


def check_live_output():
    require(settings.BROADCAST_WEBSOCKET_SECRET, "BROADCAST_WEBSOCKET_SECRET")
    require(os.environ.get("MY_POD_IP"), "MY_POD_IP")


def web():
    check_live_output()
    x509.load_pem_x509_certificate((receptor.FOLDER / "tls/ca/mesh-CA.crt").read_bytes())
    serialization.load_pem_private_key((receptor.FOLDER / "tls/ca/mesh-CA.key").read_bytes(), None)
    serialization.load_pem_public_key((receptor.FOLDER / "work_public_key.pem").read_bytes())


def task():
    check_live_output()
    require(settings.IS_K8S, "IS_K8S")
    require(os.access("/var/lib/awx/projects", os.W_OK), "a writable /var/lib/awx/projects")
    serialization.load_pem_private_key((receptor.FOLDER / "work_private_key.pem").read_bytes(), None)
    node_id = receptor.ask("status")["NodeID"]
    require(node_id == settings.CLUSTER_HOST_ID, f"CLUSTER_HOST_ID to be receptor's node id, {node_id}")


def rsyslog():
    require(os.access("/var/run/awx-rsyslog", os.W_OK), "a writable /var/run/awx-rsyslog")


def heartbeat():
    now = timezone.now()
    this = Instance.objects.filter(hostname=settings.CLUSTER_HOST_ID)
    require(this.update(node_state="ready", last_seen=now, capacity=1, version=__version__), "its instance")
    Instance.objects.filter(node_type="control", last_seen__lt=now - timedelta(seconds=120)).delete()


def dispatch(cache):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    jobs.start_up()
    try:
        for second in itertools.count():
            if second % HEARTBEAT_SECONDS == 0:
                cache.set("standin-task", time.time())
                heartbeat()
                receptor.update_peers()
            jobs.take_turn()
            time.sleep(1)
    except SystemExit:
        connection.close()  # The signal may have come in the middle of a query.
        jobs.shut_down()


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("part", choices=["web", "task", "rsyslog"])

    def handle(self, part, **_):
        cache = redis.Redis(unix_socket_path="/var/run/redis/redis.sock")
        listen_to_database()
        {"web": web, "task": task, "rsyslog": rsyslog}[part]()
        while part != "task":
            cache.set(f"standin-{part}", time.time())
            time.sleep(HEARTBEAT_SECONDS)
        dispatch(cache)
