"""One reading of watches.yaml, with the playbooks and roles that it names."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import Settings
from ansible_operator.config.watches import Content, SearchPaths, Watch, load_watches
from ansible_operator.telemetry.logs import get_logger

C = TypeVar("C", bound=Content)
_NOT_CONTENT = shutil.ignore_patterns(".*", "__pycache__", "venv", "node_modules")

log = get_logger("watches")


@dataclass(frozen=True)
class Edition:
    watches: list[Watch]
    roles_paths: list[Path]
    # Paths in messages are given relative to these.
    roots: list[Path]

    @classmethod
    def read(cls, settings: Settings, bundle: Path | None) -> Self:
        bundled_roles = [bundle / "roles"] if bundle else []
        search = SearchPaths(settings.base, settings.roles_paths, settings.collections_paths, bundled_roles)
        watches, warnings = load_watches(settings.watches_file, search, settings.environ)
        for warning in warnings:
            log.warning(warning)
        roles_paths = [*settings.roles_paths, settings.base / "roles", *bundled_roles]
        roots = [settings.base, *([bundle] if bundle else [])]
        return cls(watches, [path for path in dict.fromkeys(roles_paths) if path.is_dir()], roots)

    @property
    def folders(self) -> list[Path]:
        """Those that hold the playbooks and roles, none inside another."""
        contents = [content for watch in self.watches for content in watch.contents]
        folders = {
            *self.roles_paths,
            *(Path(c.playbook).parent if c.playbook else Path(c.role) for c in contents),
        }
        return sorted(folder for folder in folders if not folders.intersection(folder.parents))

    def copied_to(self, place: Path) -> Self:
        """A copy stays good while the original is being edited. Relative paths inside it still hold."""

        def moved(path: Path | str) -> Path:
            return place / Path(path).relative_to("/")

        def relocated(content: C) -> C:
            field = "playbook" if content.playbook else "role"
            return content.model_copy(update={field: str(moved(getattr(content, field)))})

        for folder in self.folders:
            try:
                shutil.copytree(folder, moved(folder), ignore=_NOT_CONTENT, ignore_dangling_symlinks=True)
            except OSError as error:
                raise FatalError(f"--reload cannot copy {folder}: {error}") from None
        watches = [
            relocated(watch).model_copy(update={"finalizer": watch.finalizer and relocated(watch.finalizer)})
            for watch in self.watches
        ]
        roots = [*map(moved, self.roots), *self.roots]
        return replace(self, watches=watches, roles_paths=list(map(moved, self.roles_paths)), roots=roots)
