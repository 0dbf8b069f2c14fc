"""The collector is told to skip the rules' small records, so a cycle among them would never be freed."""

import gc
import sys
from collections import Counter

from msgspec import Struct

from tests.oracle.traffic import scenarios
from tests.support.records import Case

from .memory import as_read, one_count


def kinds_beneath(kind):
    return [its for direct in kind.__subclasses__() for its in (direct, *kinds_beneath(direct))]


def alive():
    """Each instance holds a reference to its class."""
    gc.collect()
    return Counter(
        {repr(kind): sys.getrefcount(kind) for kind in kinds_beneath(Struct) if not kind.__struct_config__.gc}
    )


def test_a_count_leaves_nothing_in_memory():
    case = Case("crash")
    case.span("run", op="invoke_agent", failed=True, decision_type="refund")
    records = case.records + [record for its in scenarios(1, 100, shuffled=True) for record in its.records]
    one_count(as_read(records))  # fills the caches
    before = alive()
    assert one_count(as_read(records))
    assert alive() - before == {}
