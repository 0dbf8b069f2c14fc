"""Decides whether a query may run. Whatever is not known to be harmless is refused.

It reads the engine's own formatting of the query, which is also the text that runs. So comments,
heredocs and odd escapes are gone, and sqlglot and ClickHouse cannot take it for two different things.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from truecount_queries.errors import Invalid

VIEWS = frozenset(
    {
        "calls_v1",
        "costs_v1",
        "counted_v1",
        "current_v1",
        "decisions_v1",
        "episodes_v1",
        "grades_v1",
        "raw_logs_v1",
        "raw_spans_v1",
        "runs_v1",
        "skipped_v1",
        "status_v1",
        "totals_v1",
    }
)
CONTENT_VIEWS = frozenset({"log_content_v1", "span_content_v1"})

# Functions of their arguments alone. Aggregates, which are all such, come from the engine.
_PURE = re.compile(
    r"""
    (to|array|map|tuple|JSON|simpleJSON|visitParam|bit|round|multiSearch|multiMatch|splitBy|replace|extract|trim
    |position|substring|has|count|date|add|subtract|parseDateTime|formatReadable|fromUnixTimestamp|accurateCast
    |intDiv|is|lower|upper|left|right|length|startsWith|endsWith|concat|base64|sipHash|cityHash|xxHash|log|exp|empty)\w*
    |abs|age|and|assumeNotNull|cast|ceil|ceiling|coalesce|divide|equals|floor|formatDateTime|greater|greaterOrEquals
    |greatest|grouping|hex|if|ifNotFinite|ifNull|ilike|indexOf|lag|lead|least|less|lessOrEquals|like|ln|lpad|ltrim|match
    |md5|minus|mod|modulo|multiIf|multiply|negate|not|notEmpty|notEquals|notILike|notLike|now|now64|nullIf|or|plus|pow
    |power|range|reverse|rpad|rtrim|sha256|sign|slice|sqrt|substr|today|transform|trunc|truncate|unhex|untuple|xor
    |yesterday|exists|year|quarter|month|week|day|hour|minute|second|bar|widthBucket|width_bucket|editDistance|timestamp|time
    |e|pi|revision  # constants, and the last is a column of grades_v1 too
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IMPURE = re.compile(r"hasColumnInTable|hasThreadFuzzer|addressTo\w*|logTrace", re.IGNORECASE)
_CLAUSES = {"SETTINGS": "a setting", "FORMAT": "a FORMAT clause", "OUTFILE": "a file", "APPLY": "APPLY"}


class Refused(Invalid):
    code = "sql_refused"

    def __init__(self, what: str) -> None:
        super().__init__(f"The query was refused: {what}.")


class Names(NamedTuple):
    """What a query names."""

    tables: frozenset[str]  # and their databases
    identifiers: frozenset[str]  # of any kind, since a column can be named in many ways


def is_pure(function: str) -> bool:
    return bool(_PURE.fullmatch(function)) and not _IMPURE.fullmatch(function)


def check(sql: str, *, views: Collection[str], tables: Collection[str], functions: Collection[str]) -> None:
    """`tables` are all in the database; `functions` are the engine's forbidden ones, in lower case."""
    tokens, tree = _parsed(sql)
    _check_tables(tree, views)
    _check_words(tokens, {*tables} - {*views} - _only_columns(tree, tokens), functions)


def names_in(sql: str) -> Names:
    _, tree = _parsed(sql)
    return Names(
        frozenset(part.name for table in tree.find_all(exp.Table) for part in table.parts),
        frozenset(its.name for its in tree.find_all(exp.Identifier)),
    )


def _parsed(sql: str) -> tuple[list[Token], exp.Query]:
    try:
        tokens = sqlglot.tokenize(sql, "clickhouse")
        # sqlglot reads an aggregate's parameters only if it knows the name, so it gets a like one.
        tree = sqlglot.parse_one(sql.replace("groupArraySorted(", "groupArray("), "clickhouse")
    except (SqlglotError, RecursionError) as error:
        what = str(error).splitlines()[0] if isinstance(error, SqlglotError) else "it nests too deeply"
        raise Refused(f"it uses syntax that an audit may not ({what[:200]})") from None
    if not isinstance(tree, exp.Query):
        raise Refused(f"it is {sql.split()[0].upper()}, and only one SELECT may run")
    return tokens, tree


def _check_tables(tree: exp.Query, views: Collection[str]) -> None:
    named = {cte.alias for cte in tree.find_all(exp.CTE) if not cte.args.get("scalar")}
    for table in tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier):
            if not isinstance(table.parent, exp.Join) or table.parent.kind != "ARRAY":
                raise Refused(f"{table.sql('clickhouse')[:80]} is a table function")
        elif (name := ".".join(part.name for part in table.parts)) not in (
            views if table.db else (*views, *named)
        ):
            raise Refused(_not_a_view(name, views))
    # Under an alias, a table could pass for the CTE of that name.
    named -= {node.alias for node in tree.find_all(exp.Alias)}
    named -= {cte.alias for cte in tree.find_all(exp.CTE) if cte.args.get("scalar")}
    for membership in tree.find_all(exp.In):
        # ClickHouse reads a lone name after IN as a table's.
        right = membership.args.get("field") or next(iter(membership.expressions), None)
        if right and len(membership.expressions) < 2:
            while isinstance(right, exp.Paren | exp.Alias):
                right = right.this
            is_cte = isinstance(right, exp.Column) and len(right.parts) == 1 and right.name in named
            if isinstance(right, exp.Column | exp.Dot) and not is_cte:
                raise Refused(
                    f"IN {right.sql('clickhouse')[:80]} could name a table; use has() or a subquery"
                )


def _only_columns(tree: exp.Query, tokens: list[Token]) -> set[str]:
    """The words whose every use is a column or its alias. `decisions` is a table, and a natural alias too."""
    uses = Counter(token.text for token in tokens if token.token_type is not TokenType.STRING)
    as_columns = Counter(column.name for column in tree.find_all(exp.Column))
    as_columns.update(node.alias for node in tree.find_all(exp.Alias))
    return {word for word, count in as_columns.items() if count == uses[word]}


def _check_words(tokens: list[Token], hidden: Collection[str], functions: Collection[str]) -> None:
    """By word, since a table or a function can be named in many places that are no FROM and no call."""
    for token in tokens:
        word, quoted = token.text, token.token_type is TokenType.IDENTIFIER
        # The engine writes its keywords in capitals, and leaves a user's names as they are.
        if token.token_type is TokenType.STRING or (word in ("IN", "NULL") and not quoted):
            continue
        if word in _CLAUSES and not quoted:
            raise Refused(f"it holds {_CLAUSES[word]}")
        if word in hidden:
            raise Refused(_not_a_view(word, ()))
        if word.lower() in functions:
            raise Refused(f"{word} is a function that an audit may not use; if it is an alias, rename it")


def _not_a_view(name: str, views: Collection[str]) -> str:
    if name in CONTENT_VIEWS:
        return f"{name} holds prompts and answers, and needs the administrator's token"
    return f"{name} is not a public view" + (f". There are: {', '.join(sorted(views))}" if views else "")
