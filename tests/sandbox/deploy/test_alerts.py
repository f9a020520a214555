"""The alert rules, through Prometheus's own evaluator."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.paths import ROOT

RULES = yaml.safe_load((ROOT / "config/prometheus/alerts.yaml").read_text())["spec"]
CASES = Path(__file__).with_name("alert_cases.yaml")


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool on PATH; .ci/deploy fetches it")
def test_alerts_fire_when_they_should_and_not_otherwise(tmp_path):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    shutil.copy(CASES, tmp_path)
    for arguments in (["check", "rules", "rules.yaml"], ["test", "rules", CASES.name]):
        done = subprocess.run(["promtool", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_is_seen_firing():
    cases = CASES.read_text()
    alerts = [rule["alert"] for group in RULES["groups"] for rule in group["rules"]]
    assert [alert for alert in alerts if f'alertname="{alert}"' not in cases] == []
