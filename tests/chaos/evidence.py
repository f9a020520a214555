"""The folder that is kept after a violation."""

import shutil
import tempfile
from pathlib import Path

import yaml

_KINDS = ("AWX", "AWXBackup", "AWXRestore", "Deployment", "StatefulSet", "Job", "Pod", "ConfigMap")


class Evidence:
    def __init__(self, label):
        self.folder = Path(tempfile.mkdtemp(prefix=f"chaos-{label}-"))
        self.log, self.journal = self.folder / "operator.log", self.folder / "steps.log"

    def save_objects(self, site):
        objects = [item for kind in _KINDS for item in site.list(kind)]
        for item in objects:
            item["metadata"].pop("managedFields", None)
        (self.folder / "objects.yaml").write_text(yaml.dump_all(objects, Dumper=yaml.CSafeDumper))

    def discard(self):
        shutil.rmtree(self.folder)
