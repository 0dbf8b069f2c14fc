"""One generation's records in ClickHouse, and the indexes that find them, which each start makes anew."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import msgspec
import numpy as np

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.change.filing import Filing
from truecount_queries.counting.index import Index
from truecount_queries.counting.progress import Rounds
from truecount_queries.errors import Unavailable
from truecount_queries.templates import filled, render

READ_AT_ONCE = 20_000

_pack = msgspec.msgpack.Encoder().encode


class RecordTable:
    def __init__(self, engine: Engine, generation: int, table: str = "records") -> None:
        self._engine = engine
        self._generation = generation
        self._of_generation = f"{table} WHERE generation = {generation}"
        self._table = table
        # Maps a unit to a round, and to twice the weight, plus 1 if the filing replaces earlier ones.
        self._places = Index()
        self._holders = Index()  # maps a name to a unit
        self._indexed = 0  # the last round that is indexed
        self._latest: tuple[int, Sequence[Filing]] = 0, ()  # the last round, which may not be written yet

    def catch_up(self, committed: Rounds) -> None:
        """Indexes the committed rounds that are not indexed yet."""
        unseen = [
            f"round BETWEEN {max(a, self._indexed + 1)} AND {b}" for a, b in committed if b > self._indexed
        ]
        if not unseen:
            return
        rows = f"FROM {self._of_generation} AND ({' OR '.join(unseen)})"
        weights = "toUInt64(abs(weight) * 2 + (weight < 0))"
        holders = self._engine.numbers(f"SELECT arrayJoin(names), unit {rows}")
        with ThreadPoolExecutor(1) as beside:
            holding = beside.submit(self._holders.add, holders)
            self._places.add(self._engine.numbers(f"SELECT unit, round, {weights} {rows} AND weight != 0"))
            holding.result()
        self._indexed = committed[-1][1]

    def write(self, round: int, filings: Sequence[Filing]) -> None:
        # The format takes a row's values one after another, with no array around them.
        rows = (_pack((self._generation, round, f.unit, f.weight, f.names, f.body))[1:] for f in filings)
        if filings:
            self._engine.insert(self._table, b"".join(rows), "MsgPack")

    def index(self, round: int, filings: Sequence[Filing]) -> None:
        """Makes a round readable at once, even before it is written. All earlier rounds must be written."""
        self._latest = round, filings
        units = np.array([f.unit for f in filings], np.uint64)
        weights = np.array([f.weight for f in filings], np.int64)
        coded = (abs(weights) * 2 + (weights < 0)).astype(np.uint64)
        self._places.add([np.column_stack([units, np.full_like(units, round), coded])[weights != 0]])
        names = np.fromiter(chain.from_iterable(f.names for f in filings), np.uint64)
        self._holders.add([np.column_stack([names, units.repeat([len(f.names) for f in filings])])])
        self._indexed = round

    def weights(self, units: Collection[int]) -> dict[int, int]:
        return {unit: sum(weight for _, weight in its) for unit, its in self._current(units).items()}

    def holders(self, names: Collection[int]) -> dict[int, list[int]]:
        found: defaultdict[int, list[int]] = defaultdict(list)
        for name, unit in self._holders.find(names):
            found[name].append(unit)
        return found

    def bodies(self, units: Collection[int]) -> Iterator[bytes]:
        places = sorted((round, unit) for unit, its in self._current(units).items() for round, _ in its)
        latest, filings = self._latest
        written = [place for place in places if place[0] != latest]
        for start in range(0, len(written), READ_AT_ONCE):
            yield from self._read(written[start : start + READ_AT_ONCE])
        if at_hand := {unit for round, unit in places if round == latest}:
            yield from (filing.body for filing in filings if filing.unit in at_hand)

    def _read(self, places: list[tuple[int, int]]) -> Iterable[bytes]:
        # The places are sent as one hex string, since the engine is slow to parse many numbers.
        values = {"places": np.array(places, "<u8").tobytes().hex(), "generation": self._generation}
        sql = filled(render("counting/sql/bodies.sql", records=self._table), values)
        bodies = msgspec.msgpack.decode(self._engine.encoded(sql, "MsgPack"), type=list[bytes])
        if len(bodies) < len(places):
            raise Unavailable("Records of the count are missing. If this lasts, run `truecount rebuild`.")
        return bodies

    def _current(self, units: Collection[int]) -> dict[int, list[tuple[int, int]]]:
        """Returns each unit's rounds and weights, from the last filing that replaced its records."""
        found: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for unit, round, coded in sorted(self._places.find(units)):
            weight, replaces = divmod(coded, 2)
            if replaces:
                found[unit].clear()
            found[unit].append((round, weight))
        return found
