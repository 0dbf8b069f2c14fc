"""A practice world with a known answer key: drivers answer questions about a seeded road map."""

from toyworld.roads.runs import send_run
from toyworld.roads.tally import Summary, Tally

__all__ = ["Summary", "Tally", "send_run"]
