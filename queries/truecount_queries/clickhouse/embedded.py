"""The embedded engine's folder and settings."""

import errno
import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import clickhouse_connect
from clickhouse_connect.driver import Client

from truecount_queries.clickhouse import lost_writes, private_files

# Left alone, its caches and its merges would grow to gigabytes, and it would never be quite idle.
# A merge holds about 10 MB of each part that it reads, and new prices leave over a hundred parts.
# A dropped table would stay on the disk for 8 minutes.
# Replaced parts stay for a set time, so that a torn one of any size can give way to them (lost_writes.py).
# Only the default profile can set the format of parts, and how much a merge gathers for a projection.
# It is read only with a user beside it.
CONFIG = """<clickhouse>
    <columns_cache_size>0</columns_cache_size>
    <mark_cache_size>67108864</mark_cache_size>
    <query_condition_cache_size>8388608</query_condition_cache_size>
    <merges_mutations_memory_usage_soft_limit>200000000</merges_mutations_memory_usage_soft_limit>
    <memory_worker_period_ms>1000</memory_worker_period_ms>
    <database_atomic_delay_before_drop_table_sec>5</database_atomic_delay_before_drop_table_sec>
    <merge_tree>
        <max_parts_to_merge_at_once>30</max_parts_to_merge_at_once>
        <old_parts_lifetime>{keep_replaced}</old_parts_lifetime>
        <cleanup_delay_period>3</cleanup_delay_period>
        <max_cleanup_delay_period>3</max_cleanup_delay_period>
        <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
        <max_suspicious_broken_parts_bytes>1099511627776</max_suspicious_broken_parts_bytes>
    </merge_tree>
    <tmp_path>{spilled}</tmp_path>
    <backups><allowed_path>{backups}</allowed_path></backups>
    <users_config>{config}</users_config>
    <profiles><default>
        <compatibility>{oldest}</compatibility>
        <min_insert_block_size_bytes>32000000</min_insert_block_size_bytes>
    </default></profiles>
    <users><default><password/><networks><ip>127.0.0.1</ip></networks></default></users>
</clickhouse>
"""


@contextmanager
def held(folder: Path, backups: Path, oldest: str) -> Iterator[Callable[..., Client]]:
    """Keeps other processes out of the folder, and gives the function that connects to it.

    Parts are written in the format of the version `oldest`, so that a backup can move to any later server.
    """
    if {"?", "&"} & set(str(folder.resolve())):  # it would cut the path there, and carry on
        raise OSError(errno.EINVAL, "the embedded engine cannot take ? or & in its full path")
    folder, backups = folder.resolve(), backups.resolve()
    data, config, temporary = folder / "clickhouse", folder / "engine.xml", folder / "truecount.tmp"
    with ExitStack() as opened:
        opened.enter_context(private_files.made_private())
        data.mkdir(parents=True, exist_ok=True)
        lock = opened.enter_context((folder / "truecount.lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        opened.enter_context(private_files.temporary_files_in(temporary))
        shutil.rmtree(data / "tmp", ignore_errors=True)  # where the engine spills what outgrows memory
        private_files.restrict(folder, [data, config, temporary, Path(lock.name), folder / "backups"])
        private_files.restrict(backups, backups_in(backups))
        lost_writes.require_room(folder)
        lost_writes.drop_torn_mutations(folder)
        paths = {"config": config, "backups": backups, "spilled": f"{data}/tmp/"}
        escaped = {name: escape(str(path)) for name, path in paths.items()}
        keep = lost_writes.KEEP_REPLACED_SECONDS
        config.write_text(CONFIG.format(**escaped, keep_replaced=keep, oldest=oldest), "utf-8")
        yield partial(
            clickhouse_connect.get_client,
            interface="chdb",
            path=str(data),
            chdb_options={"config-file": str(config)},
        )


def backups_in(folder: Path) -> list[Path]:
    """Those that were cut short too, which have no index. An engine's own folder differs by its `store`."""
    found = (tables.parents[1] for tables in folder.glob("*/metadata/truecount"))
    return sorted(backup for backup in found if not (backup / "store").exists())
