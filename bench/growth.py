"""Grows a counted store by copying it in SQL, since sending ten million decisions would take hours.

Each copy has keys and trace ids of its own and is shifted in time, so that indexes and rollups are as they
would be. A copy's working rows have keys but no bodies, so only the originals take late grades.
"""

from contextlib import closing
from pathlib import Path

import orjson
from jinja2 import Environment, FileSystemLoader

from bench.traffic import MONTH, START
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake import inbox
from truecount_queries.settling.generation import Progress
from truecount_queries.templates import FOLDER, statements

LARGE_PARTS = (
    "SETTINGS min_insert_block_size_rows = 3000000, min_insert_block_size_bytes = 600000000,"
    " max_insert_threads = 2, max_block_size = 4096, max_memory_usage = 14000000000"
)
# Months of merges are not waited for. That leaves more parts than a real store has, and so slower answers.
NO_LARGE_MERGES = "ALTER TABLE {} MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 100000000"
EACH_COPY = "ARRAY JOIN range({first:UInt64}, {last:UInt64}) AS copy"


def _anew(id: str) -> str:
    return f"left(lower(hex(sipHash128({id}, copy))), length({id}))"


def _shifted(moment: str) -> str:
    since = f"toUnixTimestamp64Nano({moment}) - {START}"
    return (
        f"fromUnixTimestamp64Nano(toInt64({START} + ({since} + intHash64(copy) % {MONTH}) % {MONTH}), 'UTC')"
    )


COPY_KIND = f"""
INSERT INTO settled SELECT * REPLACE (
    if(length(key) = 25, left(key, 1) || {_anew("substring(key, 2)")}, {_anew("key")}) AS key,
    if(grain = 'row', {_shifted("time")}, time) AS time,
    if(grain = '', '{{}}', body) AS body)
FROM original_rows {EACH_COPY} WHERE kind = {{kind:String}} {LARGE_PARTS}
"""
COPY_RAW = f"""
INSERT INTO raw_spans SELECT * REPLACE (
    'copy' || toString(copy) AS writer, {_anew("trace_id")} AS trace_id, {_shifted("timestamp")} AS timestamp,
    if(position(links, 'FOLLOWS') > 0, replaceOne(links, extract(links, '}},{{"traceId":"(\\\\w+)') AS linked,
        {_anew("linked")}), links) AS links,
    mapApply((name, id) -> (name, if(name = 'gen_ai.response.id', id || toString(copy), id)),
        attributes_string) AS attributes_string)
FROM original_spans {EACH_COPY} {LARGE_PARTS};
INSERT INTO inbox SELECT * REPLACE ('copy' || toString(copy) AS writer) FROM original_batches {EACH_COPY};
"""
ROLLUPS = """
{% from 'macros/facts.sql' import dimensions, in_cells, measures %}
INSERT INTO settled (kind, grain, time, key, version, {{ dimensions }}, {{ measures | join(', ') }})
SELECT kind, its_grain, bucket, cell, {version:UInt64}, {{ dimensions }},
    sum({{ measures | join('), sum(') }})
FROM ({{ in_cells('settled FINAL', measures | join(', ')) }})
GROUP BY kind, its_grain, bucket, cell, {{ dimensions }}
"""


def grow(folder: Path, first: int, last: int) -> None:
    """Adds the copies numbered from `first` to before `last`."""
    with closing(Engine.in_folder(folder, "truecount")) as engine:
        for name, table, rows in (
            ("rows", "settled", "FINAL WHERE grain IN ('', 'row') AND kind != 'progress'"),
            ("spans", "raw_spans", ""),
            ("batches", "inbox", ""),
        ):
            if not engine.exists(f"original_{name}"):
                engine.run(f"CREATE TABLE original_{name} AS {table}")
                engine.run(f"INSERT INTO original_{name} SELECT * FROM {table} {rows}")
        copies = {"first": first, "last": last}
        for table in ("settled", "raw_spans"):
            engine.run(NO_LARGE_MERGES.format(table))
        for kind in engine.rows("SELECT DISTINCT kind FROM original_rows"):
            engine.run(COPY_KIND, copies | kind)
        for statement in statements(COPY_RAW):
            engine.run(statement, copies)
        _sum_and_note(engine)


def _sum_and_note(engine: Engine) -> None:
    progress, heads = Progress.stored(engine, "settled"), inbox.heads(engine)
    assert progress
    after = vars(progress) | {"round": progress.round + 1, "cursor": heads.cursor, "rows": heads.rows}
    bound = {"version": 2 * (progress.round + 1), "body": orjson.dumps(after).decode()}
    engine.run(
        "INSERT INTO settled (kind, version, body) SELECT 'progress', {version:UInt64}, {body:String}", bound
    )
    engine.run(Environment(loader=FileSystemLoader(FOLDER)).from_string(ROLLUPS).render(), bound)
