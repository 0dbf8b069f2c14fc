"""How much one request may hold. A body of tiny items takes a hundred times its size once it is parsed."""

from truecount_queries.errors import TooLarge

MAX_RECORDS = 200_000
MAX_ITEMS = 4_000_000


def check_items(body: bytes, *openings: bytes) -> None:
    """Before parsing, by the bytes that items begin with."""
    if len(body) > MAX_ITEMS and sum(map(body.count, openings)) > MAX_ITEMS:
        raise TooLarge(f"The body holds over {MAX_ITEMS:,} records and attributes; send fewer at a time.")


def check_records(count: int) -> None:
    if count > MAX_RECORDS:
        raise TooLarge(f"The body holds over {MAX_RECORDS:,} records; send fewer at a time.")
