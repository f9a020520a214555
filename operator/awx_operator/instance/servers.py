"""The managed database's servers, one for each version of PostgreSQL, and which of them has the data.

The claims tell, since they last as long as the data does. The spec, the Secret and the state may all be put
back from git or from a backup of the cluster.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from awx_operator.core.objects import Object, annotation, pod_spec
from awx_operator.manifests.instance import Instance, major_of
from awx_operator.manifests.parts import POSTGRES_MAJOR

# On a claim that is made to be copied into: which change it is for. Only such a claim is ever deleted.
UNFINISHED = "awx.ansible.com/unfinished-copy"
# On a claim that AWX has been let onto: the uid of the claim that it is a copy of, or `new`.
IN_USE = "awx.ansible.com/data-from"
# On a claim whose data is out of date: the version to which it was moved.
SUPERSEDED = "awx.ansible.com/moved-to"


@dataclass(frozen=True)
class Server:
    stateful_set: Object | None
    claim: Object | None

    @property
    def image(self) -> str:
        return str(pod_spec(self.stateful_set)["containers"][0]["image"]) if self.stateful_set else ""


def major_in_use(servers: Mapping[int, Server]) -> int:
    """0 if there is no data yet. Data that was moved is not used again, even if its copy is lost."""
    marked = [
        major
        for major, server in servers.items()
        if annotation(server.claim, IN_USE)
        or any(annotation(other.claim, SUPERSEDED) == str(major) for other in servers.values())
    ]
    present = [
        major
        for major, server in servers.items()
        if (server.stateful_set or server.claim) and not annotation(server.claim, UNFINISHED)
    ]
    return max(marked, default=0) or min(present, default=0)


def placed(instance: Instance, major: int, server: Server, wanted: int) -> tuple[Instance, Instance | None]:
    """The instance on the server that has its data, and on the one to which that is to move, if any."""
    here = replace(instance, postgres_major=major)
    moves = wanted > max(major, major_of(server.image) or 0)
    # Under the first version's names, people have always run whichever image they liked.
    is_unfit = major != POSTGRES_MAJOR and major_of(here.own_postgres_image) not in (None, major)
    if moves or is_unfit:
        here = replace(here, kept_postgres_image=server.image or here.usual_postgres_image)
    return here, replace(instance, postgres_major=wanted) if moves else None
