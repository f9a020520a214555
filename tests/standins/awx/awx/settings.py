"""Defaults, then the mounted files, all in this namespace and in AWX's order."""

import os
import socket
import sys  # noqa: F401  (the mounted files see exactly the names that AWX leaves them)
from pathlib import Path as _Path

ALLOWED_HOSTS = []
AWX_AUTO_DEPROVISION_INSTANCES = False
BROADCAST_WEBSOCKET_PORT = 443
BROADCAST_WEBSOCKET_PROTOCOL = "https"
BROADCAST_WEBSOCKET_SECRET = None
CELERYBEAT_SCHEDULE = {name: {} for name in ("tower_scheduler", "k8s_reaper", "gather_analytics")}
CLUSTER_HOST_ID = socket.gethostname()
CONTROL_PLANE_EXECUTION_ENVIRONMENT = "quay.io/ansible/awx-ee:latest"
DATABASES = {}
DEBUG = False
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
GLOBAL_JOB_EXECUTION_ENVIRONMENTS = [{"name": "AWX EE (latest)", "image": "quay.io/ansible/awx-ee:latest"}]
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "awx.main", "awx.ui"]
IS_K8S = False
LISTENER_DATABASES = {}
LOG_AGGREGATOR_LOGGERS = ["awx", "activity_stream", "job_events", "system_tracking"]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "loggers": {"django": {"handlers": ["console"], "level": "WARNING"}, "awx": {"handlers": ["console"]}},
}
MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
RECEPTOR_LOG_LEVEL = "info"
REST_FRAMEWORK = {}
ROOT_URLCONF = "awx.api"
SECRET_KEY = None
START_TASK_LIMIT = 100
STATIC_ROOT = "/var/lib/awx/public/static"
STATIC_URL = "/static/"
SYSTEM_UUID = "00000000-0000-0000-0000-000000000000"
USE_TZ = True

# Faults for tests, to be set through extra_settings.
STANDIN_MIGRATION_SECONDS = 2
STANDIN_MIGRATION_FAILS = False

for _file in [
    _Path(os.environ.get("AWX_SETTINGS_FILE", "/etc/tower/settings.py")),
    # AWX reads these in no set order. Backwards shows up a file that counts on the alphabet.
    *sorted(_Path(os.environ.get("AWX_SETTINGS_DIR", "/etc/tower/conf.d")).glob("*.py"), reverse=True),
]:
    exec(compile(_file.read_bytes(), str(_file), "exec"))

STATIC_ROOT = os.fspath(STATIC_ROOT)
if not SECRET_KEY:
    raise RuntimeError("The SECRET_KEY setting must not be empty.")
