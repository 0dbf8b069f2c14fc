"""How much one request may hold. A body of tiny items takes a hundred times its size once it is parsed."""

import re
from itertools import islice

from truecount_queries.errors import TooLarge

MAX_RECORDS = 200_000
MAX_ITEMS = 4_000_000


def check_openings(body: bytes, opening: bytes) -> None:
    """Limits a body's items before it is parsed, by counting the byte patterns that items begin with."""
    if len(body) > MAX_ITEMS:
        check_items(sum(1 for _ in islice(re.finditer(opening, body), MAX_ITEMS + 1)))


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise TooLarge(f"The body holds over {MAX_ITEMS:,} records and attributes; send fewer at a time.")


def check_records(count: int) -> None:
    if count > MAX_RECORDS:
        raise TooLarge(f"The body holds over {MAX_RECORDS:,} records; send fewer at a time.")
