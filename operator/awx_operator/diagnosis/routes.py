"""What Gateways say of a route."""

from dataclasses import replace

from awx_operator.core.findings import Finding, stalled, warning
from awx_operator.core.objects import Object, name_of
from awx_operator.diagnosis.evidence import age_of

_SECONDS_TO_ANSWER = 30


def route_findings(route: Object | None) -> tuple[list[Finding], float | None]:
    """With the seconds after which silence will be worth a word."""
    if route is None:
        return [], None
    subject, parents = f"{route['kind']} {name_of(route)}", route["spec"].get("parentRefs", [])
    refusals, remarks, silent = [], [], []
    for parent in parents:
        title, said = f"{parent.get('kind', 'Gateway')} {parent['name']}", _conditions(route, parent)
        if "Accepted" not in said or said["Accepted"]["status"] == "Unknown":
            silent.append(title)
        elif said["Accepted"]["status"] == "False":
            advice = "Correct gateway_parent_refs or the host names, or have its listener allow the route"
            refusals.append(
                stalled("Rejected", f"{title} refuses {subject}: {_words(said['Accepted'])}. {advice}")
            )
        elif said.get("ResolvedRefs", {}).get("status") == "False":
            problem = f"{title} cannot reach the Service of {subject}: {_words(said['ResolvedRefs'])}"
            remarks.append(warning("RouteNotServed", problem))
    if len(refusals) < len(parents):
        refusals = [replace(item, reason="RouteNotServed", severity="warning") for item in refusals]
    patience = _SECONDS_TO_ANSWER - age_of(route).total_seconds()
    if silent and patience <= 0:
        problem = f"{', '.join(silent)} has not accepted {subject}"
        remarks.append(
            warning("RouteNotServed", f"{problem}; check that it exists and that its controller runs")
        )
    return [*refusals, *remarks], patience if silent and patience > 0 else None


def _conditions(route: Object, parent: Object) -> dict[str, Object]:
    """By type. A refusal of an earlier generation no longer counts."""
    generation = route["metadata"].get("generation")
    return {
        item["type"]: item
        for entry in route.get("status", {}).get("parents") or []
        if _identity(route, entry["parentRef"]) == _identity(route, parent)
        for item in entry.get("conditions", [])
        if item["status"] == "True" or item.get("observedGeneration", generation) == generation
    }


def _identity(route: Object, parent: Object) -> tuple[object, ...]:
    namespace = parent.get("namespace") or route["metadata"].get("namespace")
    return parent["name"], namespace, parent.get("sectionName"), parent.get("port")


def _words(condition: Object) -> str:
    return ": ".join(filter(None, [condition.get("reason"), condition.get("message", "").rstrip(".")]))
