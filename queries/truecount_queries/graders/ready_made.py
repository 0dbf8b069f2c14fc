"""The graders that come with the service, to be copied and adapted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from clickhouse_connect.driver.binding import format_query_value

from truecount_queries.templates import FOLDER


@dataclass(frozen=True)
class ReadyMade:
    name: str
    evaluation: str
    source: str

    def sql(self, settings: Mapping[str, str | list[str]] | None = None) -> str:
        """`settings` replace the texts that the file's WITH clause gives these names."""
        sql = (FOLDER / f"graders/ready/{self.name}.sql").read_text("utf-8")
        for name, value in (settings or {}).items():
            # A brace is escaped too, or `{since}` in a span's name would be taken for the placeholder.
            literal = str(format_query_value(value)).replace("{", r"\x7B")
            [old] = re.findall(rf"^    (\S.*) AS {name}\b", sql, re.MULTILINE)
            sql = sql.replace(f"\n    {old} AS {name}", f"\n    {literal} AS {name}", 1)
        return sql

    @property
    def summary(self) -> str:
        return self.sql().partition("\n")[0].removeprefix("-- ")


LATER_EVENT = ReadyMade("later_event", "ticket.stayed_closed", "reality")
RUN_FINISHED = ReadyMade("run_finished", "run.finished", "math")
VALID_JSON = ReadyMade("valid_json", "answer.valid_json", "math")
FORBIDDEN_TOOLS = ReadyMade("forbidden_tools", "tools.allowed", "math")
READY_MADE = (LATER_EVENT, RUN_FINISHED, VALID_JSON, FORBIDDEN_TOOLS)
