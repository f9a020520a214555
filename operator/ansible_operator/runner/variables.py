"""The extra variables of a run."""

import re
from typing import Any

from ansible_operator.config.watches import Content, Watch
from ansible_operator.kube.objects import Obj
from ansible_operator.plugins.order import Layer

_DIGITS_BETWEEN_LETTERS = re.compile(r"([a-zA-Z])([0-9]+)([a-zA-Z][0-9]+)")
_PLAIN_NAME = re.compile(r"[a-z0-9.-]+")
_ACRONYMS = ("HTTP", "URL", "IP")
_SEPARATORS = " _-"


def variables_for(resource: Obj, watch: Watch, content: Content) -> list[Layer]:
    name = re.sub(r"[.-]", "_", f"_{watch.group}_{watch.kind.lower()}")
    metadata = resource["metadata"]
    withheld = withheld_variables(resource, watch)
    spread = {key: value for key, value in _spread(resource, watch).items() if key not in withheld}
    meta = {"name": metadata["name"], "namespace": metadata.get("namespace", "")}
    return [
        Layer(spread | {name: resource, f"{name}_spec": _spec(resource)}, not watch.mark_unsafe),
        # It holds what runs have said, such as a failure's message, and nobody meant that as a template.
        Layer({"status": resource["status"]} if "status" in resource else {}, False, inside=name),
        # On ansible-core 2.18, a condition that is built from text is refused, so a plain name is not text.
        Layer({"ansible_operator_meta": meta}, bool(_PLAIN_NAME.fullmatch(meta["name"]))),
        Layer(watch.vars | content.vars, True),
    ]


def withheld_variables(resource: Obj, watch: Watch) -> list[str]:
    """Ansible takes its own settings from these names, and runs some, such as an interpreter's."""
    return [key for key in _spread(resource, watch) if watch.mark_unsafe and key.startswith("ansible_")]


def _spec(resource: Obj) -> Obj:
    return resource["spec"] if isinstance(resource.get("spec"), dict) else {}


def _spread(resource: Obj, watch: Watch) -> Obj:
    spec = _spec(resource) if watch.spec_variables else {}
    return snake_keys(spec) if watch.snake_case_parameters else spec


def snake_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {snake_case(key): snake_keys(item) for key, item in value.items()}
    return [snake_keys(item) for item in value] if isinstance(value, list) else value


def snake_case(key: str) -> str:
    """With every oddity of the Go runtime, since roles depend on the names that it gives."""
    text = _DIGITS_BETWEEN_LETTERS.sub(r"\1 \2 \3", key).strip(" ")
    words = _words(_set_acronyms_apart(text))
    marked = "A" <= text[:1] <= "Z" and words[0].upper() not in _ACRONYMS
    return "_" * marked + "_".join(words)


def _set_acronyms_apart(text: str) -> str:
    for acronym in _ACRONYMS:
        before, found, after = text.partition(acronym)
        if found:
            if after.startswith("s"):
                found, after = f"{found}S", after[1:]
            text = "_".join([*([before] if before or not after else []), found, *([after] if after else [])])
    return text


def _words(text: str) -> list[str]:
    words = [""]
    for letter, following in zip(text, f"{text[1:]} ", strict=False):
        begun = bool(words[-1])
        if letter in _SEPARATORS:
            words.append("")
        elif begun and "A" <= letter <= "Z" and "a" <= following <= "z":
            words.append(letter)
        elif begun and "a" <= letter <= "z" and "A" <= following <= "Z":
            words[-1:] = [words[-1] + letter, ""]
        else:
            words[-1] += letter
    return [word.lower() for word in words]
