"""Metrics that roles publish with `osdk_metric`."""

import re
from typing import Any

from aiohttp import web
from prometheus_client import Counter, Gauge, Histogram, Summary

_TYPES: dict[str, Any] = {"counter": Counter, "gauge": Gauge, "histogram": Histogram, "summary": Summary}
# For each type, its fields in order of precedence, with the method that each calls.
_OPERATIONS = {
    "counter": {"increment": "inc", "add": "inc"},
    "gauge": {
        "increment": "inc",
        "decrement": "dec",
        "add": "inc",
        "subtract": "dec",
        "set": "set",
        "set_to_current_time": "set_to_current_time",
    },
    "histogram": {"observe": "observe"},
    "summary": {"observe": "observe"},
}
_SWITCHES = ("increment", "decrement", "set_to_current_time")
_NAME = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
_MOST_METRICS = 1000


class RoleMetrics:
    def __init__(self) -> None:
        self._metrics: dict[str, tuple[str, Any]] = {}

    def application(self) -> web.Application:
        application = web.Application()
        application.router.add_post("/metrics", self._handle)
        return application

    def bare_counters(self) -> list[str]:
        """Counters whose names lack the `_total` that the Prometheus library adds."""
        counters = (name for name, (kind, _) in self._metrics.items() if kind == "counter")
        return [name for name in counters if not name.endswith("_total")]

    async def _handle(self, request: web.Request) -> web.Response:
        try:
            self._record(await request.json())
        except (ValueError, TypeError, AttributeError) as error:
            return web.Response(status=400, text=f"{error}\n")
        return web.Response()

    def _record(self, request: dict[str, Any]) -> None:
        name = request.get("name")
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(f"name: {name!r} is not a metric name; use letters, digits and _")
        kinds = [kind for kind in _TYPES if request.get(kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"{name}: give exactly one of {', '.join(_TYPES)}")
        kind = kinds[0]
        if name not in self._metrics:
            if len(self._metrics) >= _MOST_METRICS:
                raise ValueError(f"{name}: roles have made {_MOST_METRICS} metrics, which is the limit")
            self._metrics[name] = kind, _TYPES[kind](name, str(request.get("description") or name))
        known_kind, metric = self._metrics[name]
        if known_kind != kind:
            raise ValueError(f"{name} is a {known_kind} and cannot become a {kind}")
        for field, method in _OPERATIONS[kind].items():
            value = request[kind].get(field)
            if value or (field in ("set", "observe") and value is not None):
                getattr(metric, method)(*([] if field in _SWITCHES else [float(value)]))
                return
