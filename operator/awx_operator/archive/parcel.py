"""Files of any size, kept in Secrets. The first has the given name, and names the others."""

from collections.abc import Mapping

from awx_operator.core.changes import Change, remove
from awx_operator.core.cluster import Cluster, labelled, named
from awx_operator.core.objects import Object, annotation, name_of, present, secret_values
from awx_operator.manifests.parts import checksum, secret, shortened

_PARTS_ANNOTATION = "awx.ansible.com/continued-in"
_PART_LABEL = "awx.ansible.com/continues"
_BYTES_IN_A_SECRET = 900_000


def packed(name: str, labels: Mapping[str, str], files: Mapping[str, bytes], **notes: str) -> list[Object]:
    """In the order to write them: the first Secret last. A file goes on under keys NAME.001 and so on."""
    parts: list[dict[str, bytes]] = [{}]
    for file, content in sorted(files.items(), key=lambda entry: len(entry[1])):
        key = file
        while len(content) > (room := _BYTES_IN_A_SECRET - sum(map(len, parts[-1].values()))):
            parts[-1][key], content = content[:room], content[room:]
            key = f"{file}.{len(parts):03}"
            parts.append({})
        parts[-1][key] = content
    # Named after their content, so that a first Secret never leads to the rest of other files.
    others = [
        secret(shortened(name, f"-{checksum(part)}", 253), {**labels, _PART_LABEL: checksum(name)}, part)
        for part in parts[1:]
    ]
    first = secret(name, labels, parts[0])
    first["metadata"] |= present(
        annotations=notes | present(**{_PARTS_ANNOTATION: " ".join(map(name_of, others))})
    )
    return [*others, first]


def unpacked(first: Object, cluster: Cluster) -> dict[str, bytes]:
    """Nothing if a part is gone."""
    others = cluster.read([named("Secret", name) for name in annotation(first, _PARTS_ANNOTATION).split()])
    files = secret_values(first) if all(others) else {}
    for (part,) in others if files else ():
        for key, content in secret_values(part).items():
            stem, _, number = key.rpartition(".")
            file = stem if number.isdecimal() else key
            files[file] = files.get(file, b"") + content
    return files


def discarding(first: Object | None, cluster: Cluster) -> list[Change]:
    """The first goes last, as the sign that there may be more."""
    if first is None:
        return []
    return [
        *map(remove, cluster.read([labelled("Secret", {_PART_LABEL: checksum(name_of(first))})])[0]),
        remove(first),
    ]
