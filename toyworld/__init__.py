"""A practice world with a known answer key: drivers answer questions about a seeded road map."""

from toyworld.runs import send_run
from toyworld.tally import Summary, Tally

__all__ = ["Summary", "Tally", "send_run"]
