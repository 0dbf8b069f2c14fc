"""Where a team's own attribute may stand: under its whole name, or inside another attribute's JSON."""

from collections.abc import Iterable, Sequence

from truecount_queries.rules.inputs import content

_BUILT_IN = frozenset((*content.READ, *content.COMMON))


def places(name: str) -> list[list[str]]:
    """Each place is an attribute, followed by the keys that lead into its JSON. The first that is there wins.

    Attributes and keys both have dots, so `a.b.c` may be `c` in `a.b`, `c` in `b` in `a`, or `b.c` in `a`.
    """
    parts, found = name.split("."), [[name]]
    for cut in range(len(parts) - 1, 0, -1):
        attribute, keys = ".".join(parts[:cut]), parts[cut:]
        found.append([attribute, *keys])
        if len(keys) > 1:
            found.append([attribute, ".".join(keys)])
    return found


def bound(attributes: Sequence[str]) -> dict[str, object]:
    """The values that macros/records.sql takes, to read these attributes."""
    return {"attributes": attributes} | sought(name for name in attributes if name not in _BUILT_IN)


def sought(names: Iterable[str]) -> dict[str, object]:
    """The values that macros/own_attributes.sql takes, to look for these names."""
    own = [(name, places(name)) for name in dict.fromkeys(names)]
    return {"own_places": own, "own_carriers": sorted({place[0] for _, its in own for place in its})}
