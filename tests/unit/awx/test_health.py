"""What the answers of the checks in the pods make of a simulated AWX."""

import json
from datetime import UTC, datetime

import pytest

from awx_operator.controllers.awx.health import Health
from awx_operator.core.findings import stalled
from awx_operator.core.objects import condition, manifest, timestamp
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.course import Course
from awx_operator.instance.phases import Changing
from awx_operator.instance.situation import Situation
from awx_operator.spec.environment import Environment
from support.awx_life import AWX, RUNNING, Life


class Watched(Life):
    said, percent = None, "0"

    def look(self, lookout, usual, patience):
        self.asked = lookout.container
        if lookout.container == "postgres":
            return self.percent
        return usual if self.said is None else self.said

    def saying(self, **said):
        self.said = json.dumps(said)
        return self.settle().verdict

    def run_server(self, state=RUNNING):
        labels = self.all("StatefulSet")[0]["spec"]["selector"]["matchLabels"]
        status = {"containerStatuses": [{"name": "postgres", "state": state}]}
        self.add(manifest("Pod", "demo-postgres-15-0", labels, spec={"containers": []}, status=status))


def just_started():
    return {"running": {"startedAt": timestamp(datetime.now(UTC))}}


@pytest.mark.parametrize(
    ("trouble", "reason"), [("database", "DatabaseUnreachable"), ("capacity", "NoCapacity")]
)
@pytest.mark.parametrize("spec", [{}, {"auto_upgrade": False}], ids=["serving", "frozen"])
def test_a_lasting_trouble_stalls_and_one_bad_answer_changes_nothing(trouble, reason, spec):
    life = Watched(**spec)
    assert life.saying(**{trouble: "planted"}, unsure=True)[0] == "Ready"
    assert life.saying(**{trouble: "planted"})[:2] == ("Stalled", reason) and "planted" in life.verdict[2]
    assert life.saying(**{trouble: "planted"}, unsure=True)[0] == "Stalled"
    assert life.saying(server=15)[0] == "Ready"


def test_a_task_pod_that_has_just_started_is_waited_for():
    life = Watched()
    life.patch(
        life.pods("task")[0],
        {"status": {"containerStatuses": [{"name": "demo-task", "state": just_started()}]}},
    )
    assert life.saying(capacity="planted")[:2] == ("Reconciling", "NoCapacity")


def test_a_server_that_has_just_restarted_is_no_stall():
    life = Watched()
    life.run_server(just_started())
    assert life.saying(database="planted")[:2] == ("Reconciling", "RollingOut")


@pytest.mark.parametrize(("is_planned", "severity"), [(True, "waiting"), (False, "stalled")])
def test_a_crash_while_the_database_is_restarted_on_purpose_is_no_stall(is_planned, severity):
    life = Watched()
    course = Course(phase=Changing.APPLYING, restarts_database=is_planned).model_dump_json()
    life.patch(manifest("ConfigMap", "demo-operator-state"), {"data": {"change": course}})
    health = Health(Situation(life.get(AWX), life, Environment({})), Diagnosis(life, "team"), life)
    found = health.excusing([stalled(reason, "") for reason in ("CrashLooping", "DatabaseUnreachable")])
    assert {item.severity for item in found} == {severity}


def test_without_task_pods_only_the_database_counts():
    life = Watched(task_replicas=0)
    assert life.saying(capacity="planted")[0] == "Ready" and life.asked == "demo-web"
    assert life.saying(database="planted")[1] == "DatabaseUnreachable"


def test_nothing_is_asked_during_a_change_or_when_it_is_turned_off():
    life = Watched()
    life.submit()
    life.change(postgres_extra_args=["-c", "work_mem=8MB"])
    assert life.saying(database="planted")[1] == "Draining"
    life.end_jobs()
    life.annotate("health-checks", "false")
    assert life.settle().verdict[0] == "Ready"


def test_words_that_are_no_answer_are_no_alarm():
    life = Watched()
    life.said = "OCI runtime exec failed: no such file"
    assert life.settle().verdict[0] == "Ready"


def test_a_filling_volume_is_told_and_taken_back():
    life = Watched()
    life.run_server()
    life.percent = "85"
    assert life.settle().verdict[0] == "Ready"
    assert "85% full" in condition(life.get(AWX), "VolumeFilling")["message"]
    life.percent = "0"
    life.turn()
    assert condition(life.get(AWX), "VolumeFilling", "False")
