"""The folder that is kept after a violation."""

import shutil
import tempfile
import time
from pathlib import Path

import yaml

from chaos.mover import RESOURCES

_KINDS = (*RESOURCES, "Deployment", "StatefulSet", "Job", "Pod", "ConfigMap")


class Evidence:
    def __init__(self, label):
        self.folder = Path(tempfile.mkdtemp(prefix=f"chaos-{label}-"))
        self.log, self.journal = self.folder / "operator.log", self.folder / "steps.log"

    def note(self, text):
        now = time.time()
        with self.journal.open("a") as journal:
            print(f"{time.strftime('%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 10)} {text}", file=journal)

    def save_objects(self, site):
        objects = [item for tenant in site.tenants.values() for kind in _KINDS for item in tenant.list(kind)]
        for item in objects:
            item["metadata"].pop("managedFields", None)
        (self.folder / "objects.yaml").write_text(yaml.dump_all(objects, Dumper=yaml.CSafeDumper))

    def discard(self):
        shutil.rmtree(self.folder)
