"""Writes the chart and the manifests of a release: `python -m release.dist FOLDER IMAGE`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kube_sandbox.tools import tool
from release import chart
from release.manifests import as_yaml, build


def write(folder: Path, image: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "install.yaml").write_text(as_yaml(*build("default", "awx", image)))
    (folder / "awx-demo.yaml").write_text(as_yaml(*build("samples", "awx", image)))
    with tempfile.TemporaryDirectory() as scratch:
        # The image goes in no value, or `--reuse-values` would keep the previous release's.
        copy = Path(shutil.copytree(chart.CHART, Path(scratch, chart.CHART.name)))
        chart.write(copy, image)
        subprocess.run([tool("helm"), "package", copy, "--destination", folder], check=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
