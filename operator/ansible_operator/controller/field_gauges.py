"""Gauges that show a field of each resource of a kind, as watches.yaml declares them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import REGISTRY, Collector

from ansible_operator.config.watches import Gauge


class FieldGauges(Collector):
    """They follow the cache and not the runs, so they are whole as soon as the kind is listed."""

    def __init__(self) -> None:
        self._samples: dict[Hashable, list[tuple[Gauge, dict[str, str], float]]] = {}

    def show(self, key: Hashable, gauges: Sequence[Gauge], resource: Mapping[str, Any]) -> None:
        identity = {"namespace": "metadata.namespace", "name": "metadata.name"}
        self._samples[key] = [
            (
                gauge,
                {label: _text(resource, path) for label, path in {**gauge.labels, **identity}.items()},
                value,
            )
            for gauge in gauges
            if (value := _number(_at(resource, gauge.field))) is not None
        ]

    def drop(self, key: Hashable) -> None:
        self._samples.pop(key, None)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families: dict[str, GaugeMetricFamily] = {}
        for samples in list(self._samples.values()):
            for gauge, labels, value in samples:
                if gauge.name not in families:
                    families[gauge.name] = GaugeMetricFamily(gauge.name, gauge.help or gauge.field)
                families[gauge.name].add_sample(gauge.name, labels, value)
        yield from families.values()


def _at(value: Any, path: str) -> Any:
    for part in path.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    return value


def _text(resource: Mapping[str, Any], path: str) -> str:
    value = _at(resource, path)
    return "" if value is None else str(value)


def _number(value: Any) -> float | None:
    """A time counts in seconds since 1970."""
    try:
        return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else float(value)
    except (TypeError, ValueError):
        return None


field_gauges = FieldGauges()
REGISTRY.register(field_gauges)
