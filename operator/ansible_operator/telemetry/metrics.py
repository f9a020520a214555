"""Every metric. Those that the Go runtime has keep its names and labels."""

from collections.abc import Sequence

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

from ansible_operator.base.build import COMMIT, VERSION

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)
_TASK, _CONTROLLER, _QUEUE = ["GVK", "task"], ["controller"], ["name", "controller"]
# Task names may be templated, and each new one would be a new series for ever.
_MOST_TASK_NAMES = 500
_task_names: set[str] = set()


def _seconds(name: str, text: str, labels: Sequence[str]) -> Histogram:
    return Histogram(name, text, labels, buckets=_SECONDS)


def task_label(name: str) -> str:
    if len(_task_names) < _MOST_TASK_NAMES:
        _task_names.add(name)
    return name if name in _task_names else "other"


Gauge("ansible_operator_build_info", "The build", ["commit", "version"]).labels(COMMIT, VERSION).set(1)

task_timeouts = Counter("ansible_operator_task_timeouts", "Task attempts killed at their deadline", _TASK)
task_kills = Counter("ansible_operator_task_kills", "Task attempts killed from outside", _TASK)
task_retries = Counter("ansible_operator_task_retries", "Tasks started again in place", _TASK)
task_duration = _seconds("ansible_operator_task_duration_seconds", "Time of a task, with retries", _TASK)
run_timeouts = Counter("ansible_operator_run_timeouts", "Runs killed by the watchdog", ["GVK"])
run_results = Gauge("ansible_operator_reconcile_result", "Runs, by result", ["GVK", "result"])
run_duration = _seconds("ansible_operator_reconciles", "Time of a run, in seconds", ["GVK"])
warm_restarts = Counter("ansible_operator_warm_parent_restarts", "Warm parents replaced after a fault")
speedups = Gauge("ansible_operator_speedup_enabled", "1 while a speed-up is in use", ["speedup"])
api_reachable = Gauge("ansible_operator_api_reachable", "1 while the API server answers")
api_throttled = Counter(
    "ansible_operator_api_throttled_seconds", "Time that requests waited for the rate limit or Retry-After"
)
resource_condition = Gauge(
    "ansible_operator_resource_condition",
    "1 where a resource's condition is true",
    ["GVK", "namespace", "name", "type", "reason"],
)
resource_created = Gauge(
    "resource_created_at_seconds",
    "When a resource was created",
    ["name", "namespace", "group", "version", "kind"],
)

reconciles = Counter("controller_runtime_reconcile", "Reconciles, by result", ["controller", "result"])
reconcile_errors = Counter("controller_runtime_reconcile_errors", "Reconciles that failed", _CONTROLLER)
reconcile_panics = Counter("controller_runtime_reconcile_panics", "Reconciles ended by a bug", _CONTROLLER)
terminal_errors = Counter(
    "controller_runtime_terminal_reconcile_errors", "Failures not retried; all are retried", _CONTROLLER
)
reconcile_time = _seconds("controller_runtime_reconcile_time_seconds", "Time of a reconcile", _CONTROLLER)
active_workers = Gauge("controller_runtime_active_workers", "Reconciles under way", _CONTROLLER)
max_workers = Gauge("controller_runtime_max_concurrent_reconciles", "Most reconciles at once", _CONTROLLER)

queue_depth = Gauge("workqueue_depth", "Resources that wait for a worker", _QUEUE)
queue_adds = Counter("workqueue_adds", "Resources queued", _QUEUE)
queue_retries = Counter("workqueue_retries", "Resources queued on a back-off", _QUEUE)
queue_wait = _seconds("workqueue_queue_duration_seconds", "Time spent waiting for a worker", _QUEUE)
queue_work = _seconds("workqueue_work_duration_seconds", "Time spent with a worker", _QUEUE)
queue_unfinished = Gauge("workqueue_unfinished_work_seconds", "Summed age of the work under way", _QUEUE)
queue_longest = Gauge("workqueue_longest_running_processor_seconds", "Age of the oldest work", _QUEUE)

leader = Gauge("leader_election_master_status", "1 while this process holds the Lease", ["name"])
api_requests = Counter("rest_client_requests", "Requests to the API server", ["code", "host", "method"])
