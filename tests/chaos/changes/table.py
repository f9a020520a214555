"""The count of faults, by story, phase and kind."""

from chaos.changes.plan import KINDS, PHASES


def lines(landed, missed, stories):
    cells = [(story, phase, kind) for story in stories for phase in PHASES[story] for kind in KINDS]
    yield f"{'Story':11}{'Phase':14}" + "".join(f"{kind:>10}" for kind in KINDS)
    for story, phase in dict.fromkeys(cell[:2] for cell in [*cells, *landed]):
        yield f"{story:11}{phase:14}" + "".join(f"{landed[story, phase, kind]:10}" for kind in KINDS)
    yield f"Cells without a fault: {sum(not landed[cell] for cell in cells)} of {len(cells)}."
    yield f"Faults that found no victim, and are not counted: {missed.total()}."
