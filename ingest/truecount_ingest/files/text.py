"""The text of a file that a person saved, and the names that they typed in it."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from truecount_queries.errors import Invalid


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"{name}, line {line}: this is not UTF-8 text; save the file as UTF-8 (in Excel, 'CSV UTF-8')."
        ) from None


def fold(name: str) -> str:
    """What is left of a name once letter case, spacing and punctuation are set aside."""
    return re.sub(r"[\W_]", "", name.casefold().replace("/", "per").replace("$", "usd"))


def as_word(text: str) -> str:
    """Returns the form in which labels are compared. Some systems store an accent apart from its letter."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one may be a misspelling."""
    by_fold = {fold(candidate): candidate for candidate in known}
    return next((by_fold[match] for match in get_close_matches(fold(name), by_fold, cutoff=0.7)), None)


def choices(name: str, known: Iterable[str]) -> str:
    """Returns advice for an unknown name: the likely correction, or else the known names."""
    known = list(known)
    match = nearest(name, known)
    return f"write {match!r}, if that is what you meant" if match else f"use one of {', '.join(known)}"
