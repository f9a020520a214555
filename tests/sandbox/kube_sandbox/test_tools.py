"""The cache's own logic. The real fetch runs in every test that uses the sandbox."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_sandbox import SandboxError, tools


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(tools.CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fetches(monkeypatch):
    prefixes = []

    def fetch(bundle, prefix):
        prefixes.append(prefix)
        (prefix / "bin").mkdir()
        time.sleep(0.1)
        (prefix / "bin" / bundle.programs[0]).touch()

    monkeypatch.setattr(tools, "_fetch", fetch)
    return prefixes


def test_concurrent_callers_share_one_fetch(fetches):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(tools.tool, ["helm"] * 4))
    (prefix,) = fetches
    assert paths == {prefix / "bin" / "helm"}


def test_an_interrupted_fetch_is_thrown_away(fetches, monkeypatch):
    def interrupted(bundle, prefix):
        (prefix / "half").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tools, "_fetch", interrupted)
        tools.tool("helm")
    assert tools.tool("helm").exists()
    assert not (fetches[0] / "half").exists()


def test_a_failed_fetch_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "CHANNEL", (tmp_path / "no-such-channel").as_uri())
    with pytest.raises(SandboxError, match=r"^Cannot fetch kubernetes-helm [^\n]+$"):
        tools.tool("helm")


def test_an_unusable_cache_names_the_way_out(cache):
    cache.touch()
    with pytest.raises(SandboxError, match=f"set {tools.CACHE_VARIABLE}"):
        tools.tool("helm")


def test_an_unknown_tool_lists_the_known_ones():
    with pytest.raises(SandboxError, match=r"choose from .*kubectl"):
        tools.tool("kubelet")
