"""Programs from conda-forge, pinned, and fetched into a per-user cache on first use."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from kube_sandbox.errors import SandboxError

CHANNEL = "conda-forge"
CACHE_VARIABLE = "KUBE_SANDBOX_CACHE"


@dataclass(frozen=True)
class Bundle:
    """Packages that are fetched together, and the programs that they bring."""

    name: str
    packages: tuple[str, ...]
    programs: tuple[str, ...]


BUNDLES = [
    Bundle(
        "control-plane",
        ("etcd==3.4.16", "kubernetes-server==1.34.3", "kubernetes-client==1.34.3"),
        ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl"),
    ),
    Bundle("actionlint", ("actionlint==1.7.12", "shellcheck==0.11.0"), ("actionlint", "shellcheck")),
    Bundle("helm", ("kubernetes-helm==3.15.1",), ("helm",)),
    Bundle("helm-4", ("kubernetes-helm==4.2.0",), ()),  # asked for by name
    Bundle("python", ("python==3.13.5",), ("python",)),
    Bundle("nginx", ("nginx==1.31.1",), ("nginx",)),
    Bundle("redis", ("redis-server==8.8.0",), ("redis-server", "redis-cli")),
    Bundle("lua", ("lua==5.4.8",), ("lua",)),
    Bundle("rclone", ("rclone==1.73.3",), ("rclone",)),
    Bundle("seaweedfs", ("seaweedfs==4.18",), ("weed",)),
    Bundle("postgresql-13", ("postgresql==13.23",), ("postgres",)),
    # These have the same programs, so they are asked for by name.
    Bundle("postgresql-14", ("postgresql==14.23",), ()),
    Bundle("postgresql-16", ("postgresql==16.14",), ()),
    Bundle("postgresql-18", ("postgresql==18.6",), ()),
]


def tool(program: str) -> Path:
    """The path of a program, which is fetched first if the cache lacks it."""
    bundle = next((bundle for bundle in BUNDLES if program in bundle.programs), None)
    if bundle is None:
        known = ", ".join(sorted(name for bundle in BUNDLES for name in bundle.programs))
        raise SandboxError(f"There is no tool named {program}; choose from {known}")
    prefix = bundle_folder(bundle.name)
    for folder in ("bin", "sbin"):
        if (path := prefix / folder / program).exists():
            return path
    raise SandboxError(f"{program} is missing from {prefix}; delete that folder to fetch it again")


def bundle_folder(name: str) -> Path:
    """Where that bundle is installed. It is fetched first if the cache lacks it."""
    try:
        return _ensure({bundle.name: bundle for bundle in BUNDLES}[name])
    except OSError as error:
        raise SandboxError(
            f"Cannot write to {cache_directory()}: {error.strerror}; set {CACHE_VARIABLE} to another folder"
        ) from error


def cache_directory() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kube-sandbox"


def _ensure(bundle: Bundle) -> Path:
    pins = hashlib.sha256(" ".join(bundle.packages).encode()).hexdigest()[:8]
    prefix = cache_directory() / f"{bundle.name}-{pins}"
    # Packages embed their prefix, so a finished folder cannot be renamed into place: it is marked instead.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            prefix.mkdir()
            _fetch(bundle, prefix)
            complete.touch()
    return prefix


def _fetch(bundle: Bundle, prefix: Path) -> None:
    wanted = ", ".join(package.replace("==", " ") for package in bundle.packages)
    print(f"Fetching {wanted} from {CHANNEL} into {prefix.parent} (first use only)", file=sys.stderr)
    try:
        with tempfile.TemporaryDirectory(dir=prefix, prefix=".downloads-") as downloads:
            asyncio.run(_install(bundle, prefix, Path(downloads)))
    except ImportError as error:
        raise SandboxError(f"Fetching {wanted} needs py-rattler: install the sandbox extra") from error
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())[:300]
        raise SandboxError(f"Cannot fetch {wanted} from {CHANNEL}: {cause}") from error


async def _install(bundle: Bundle, prefix: Path, downloads: Path) -> None:
    import rattler  # a large library, of no use once the cache is warm

    records = await rattler.solve(
        [CHANNEL],
        bundle.packages,
        gateway=rattler.Gateway(cache_dir=prefix.parent / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr)
    await rattler.install(records, target_prefix=prefix, cache_dir=downloads, show_progress=True)
