"""From raw rows to fresh records, in pieces of bounded size."""

from collections.abc import Iterator, Mapping, Sequence

from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.counting.change.filing import Fresh, Piece
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.rules import keys
from truecount_queries.rules.inputs import own_attributes
from truecount_queries.rules.inputs.reading import Reader, packed_records_in, records_in
from truecount_queries.templates import filled, render
from truecount_queries.worker import Worker

MAX_BYTES = 48 * 2**20
MAX_PARTS = 64  # with this many parts, only a single huge row can make one too large, so the limit is lifted
WORKER_BYTES = 2 * 2**20  # larger results are read by a worker, while this process counts the round before

_WORKER = Worker()


def of_batches(engine: Engine, reader: Reader, batches: Sequence[Batch]) -> Iterator[tuple[Piece, bool]]:
    """Yields the batches' records in pieces, each with whether it is the last."""
    pieces = [(batches, 0, 1)]
    while pieces:
        some, part, parts = pieces.pop()
        piece = Piece()
        try:
            for signal in ("spans", "logs"):
                if wanted := [(batch.writer, batch.seq) for batch in some if getattr(batch, signal)]:
                    limit = MAX_BYTES if parts < MAX_PARTS else 0
                    values = {"batches": wanted, "part": part, "parts": parts, "max_bytes": limit}
                    _read(engine, reader, signal, "part" if parts > 1 else "", values, piece)
        except EngineFault as fault:
            if fault.name != "TOO_MANY_ROWS_OR_BYTES":
                raise
            if len(some) > 1:
                pieces += [(some[: len(some) // 2], 0, 1), (some[len(some) // 2 :], 0, 1)]
            else:
                pieces += [(some, part, parts * 2), (some, part + parts, parts * 2)]
        else:
            yield piece, not pieces


def of_units(engine: Engine, reader: Reader, units: Sequence[str], through: Cursor | None) -> Fresh:
    """Returns the records that the raw rows now give for each unit, which may be none.

    It reads the batches up to `through`, or if that is None, the rows that were never acknowledged.
    """
    piece = Piece([{unit: [] for unit in units}])
    values = {
        "units": list(units),
        "traces": sorted({*map(keys.trace_of, units)}),
        "writers": list(through or ()),
        "last": list(through.values() if through else ()),
        "max_bytes": 0,
    }
    for signal in ("spans", "logs"):
        _read(engine, reader, signal, "unlisted" if through is None else "units", values, piece)
    return piece.records()


def _read(
    engine: Engine, reader: Reader, signal: str, by: str, values: Mapping[str, object], piece: Piece
) -> None:
    used = frozenset({by, "own_attributes" if reader.config.attributes else ""})
    sql = render("counting/sql/extract.sql", used, signal=signal)
    sql = filled(sql, {**own_attributes.bound(reader.shapes.attributes), **values})
    rows = engine.encoded(sql, "JSONCompactEachRow")
    packed = len(rows) > WORKER_BYTES and _WORKER.run(packed_records_in, rows, reader.config)
    piece.parts.append(packed or records_in(rows, reader))
