"""Cheaper ways to the same results, where a profile of stock tasks showed the cost."""

import inspect
import sys
from collections.abc import Iterator
from types import FrameType, SimpleNamespace
from typing import Any

import yaml

STACK_MODULE = "ansible.module_utils._internal._stack"


def walk_stacks_without_source(stack_module: Any) -> None:
    """Each deprecation asks who called it, and `inspect.stack` reads the source of every frame to answer."""

    def frames(frame: FrameType | None) -> Iterator[inspect.FrameInfo]:
        while frame:
            yield inspect.FrameInfo(
                frame, frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name, None, None
            )
            frame = frame.f_back

    assert stack_module._inspect is inspect
    stack_module._inspect = SimpleNamespace(**vars(inspect) | {"stack": lambda: frames(sys._getframe(1))})


def parse_kubeconfigs_in_c(kube_config: Any) -> None:
    if yaml.__with_libyaml__:
        kube_config.yaml = SimpleNamespace(
            **vars(yaml) | {"safe_load": lambda text: yaml.load(text, yaml.CSafeLoader)}
        )
