"""An upgrade's downtime, beside the bare dump, migration and start of the pods.

It uses real AWX if AWX_IMAGE and AWX_OLDER_IMAGE name two releases, and else the stand-in.
"""

import itertools
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from awx_operator.core.objects import manifest
from node.measure_backup import timed
from node.subjects import OLDER_IMAGE, Real, StandIn
from support.deployment import MANAGER
from support.waiting import eventually

pytestmark = [pytest.mark.node, pytest.mark.timeout(3600)]

# Prints the time of each good answer, until its input is closed.
PING = """
import http.client, select, sys, time, urllib.parse
url = urllib.parse.urlsplit(sys.argv[1])
while not select.select([sys.stdin], [], [], 0.25)[0]:
    client = http.client.HTTPConnection(url.netloc, timeout=0.5)
    try:
        client.connect()
        client.sock.settimeout(30)
        client.request("GET", url.path)
        if client.getresponse().status == 200:
            print(time.time(), flush=True)
    except (OSError, http.client.HTTPException):
        pass
    client.close()
"""


@contextmanager
def pinging(awx):
    """Fills a list with the times of the good answers, from before the block until after it."""
    command = awx.node.lab.in_network(sys.executable, "-c", PING, awx.url("/api/v2/ping/"))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as pings:
        answers = [float(pings.stdout.readline())]
        yield answers
        end = time.time()
        while answers[-1] < end:
            answers.append(float(pings.stdout.readline()))


def upgrade(awx):
    """The downtime, and its seconds by the reason that the resource gave."""
    looks, resource = [], awx.resource

    def is_done():
        looks.append((time.time(), resource.condition("Reconciling").get("reason", "Ready")))
        return resource.condition("Ready")

    with pinging(awx) as answers:
        resource.change(**awx.newer)
        eventually(is_done, 900, 0.25)
    start, end = max(itertools.pairwise(answers), key=lambda pair: pair[1] - pair[0])
    steps = Counter()
    for (since, reason), (until, _) in itertools.pairwise([*looks, (end, "")]):
        steps[reason] += max(0, min(until, end) - max(since, start))
    return end - start, +steps


def scale(awx, replicas):
    names = [f"deployment/{awx.name}-{part}" for part in ("web", "task")]
    awx.kubectl("scale", *names, f"--replicas={replicas}")


def in_database(awx, script):
    awx.kubectl("exec", awx.database_pod, "--", "sh", "-ec", script)


def bare_migration(awx):
    """In a pod like the migration's, which has started already."""
    job = awx.resource.get("Job", f"{awx.name}-migration-{awx.newer['image_version']}")
    pod = job["spec"]["template"]["spec"] | {"terminationGracePeriodSeconds": 0}
    pod["containers"][0]["command"] = ["sleep", "infinity"]
    awx.node.client.create(manifest("Pod", "bare", spec=pod), awx.namespace)
    awx.kubectl("wait", "pod/bare", "--for=condition=Ready", "--timeout=120s")
    return timed(lambda: awx.kubectl("exec", "bare", "--", "awx-manage", "migrate", "--noinput"))


def bare_start(awx):
    """The seconds until the web pod answers, and until the task pod also has capacity."""
    start = time.monotonic()
    scale(awx, 1)
    ping = eventually(lambda: awx.http("/api/v2/ping/").json(), 600, 0.25)
    web, pods = time.monotonic() - start, awx.task_pods()
    while not any(one["capacity"] and one["node"] in pods for one in ping["instances"]):
        assert time.monotonic() < start + 600
        time.sleep(0.5)
        ping = awx.http("/api/v2/ping/").json()
    return web, time.monotonic() - start


def measure(awx):
    dump = timed(lambda: in_database(awx, "pg_dump --clean --create --format=custom --file=/tmp/bare.db awx"))
    downtime, steps = upgrade(awx)
    loads = [os.getloadavg()[0]]
    assert awx.version() == awx.newer["image_version"]

    awx.kubectl("scale", f"deployment/{MANAGER}", "--replicas=0")
    awx.kubectl("wait", "pod", "--selector=control-plane=controller-manager", "--for=delete", "--timeout=90s")
    scale(awx, 0)
    eventually(lambda: not awx.http("/api/v2/ping/").status and not awx.task_pods(), 120, 1)
    in_database(awx, "dropdb --force awx; pg_restore --create --dbname=postgres /tmp/bare.db")
    migration = bare_migration(awx)
    web, pods = bare_start(awx)
    loads.append(os.getloadavg()[0])

    print(f"downtime: {downtime:.1f} s:", ", ".join(f"{step} {spent:.1f}" for step, spent in steps.items()))
    print(
        f"bare dump: {dump:.1f} s; migration: {migration:.1f} s; pods: {pods:.1f} s (web alone: {web:.1f} s)"
    )
    print(f"excess: {downtime - dump - migration - pods:.1f} s")
    print(f"load after the upgrade: {loads[0]:.1f}; after the bare steps: {loads[1]:.1f}")


def test_measure(node, operator):
    operator.install()
    measure((Real if OLDER_IMAGE else StandIn)(node).install().wait_until_started())
