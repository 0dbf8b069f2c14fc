"""A stateful practice world, written on Truecount's public interface alone: an agent books flights."""

from toyworld.bookings.agents import books_twice, skips_confirmation, sound
from toyworld.bookings.graders import GRADERS
from toyworld.bookings.world import TOOLS, Airline
from truecount.suite import Suite

suite = Suite(environment=Airline, tools=TOOLS, graders=GRADERS)

__all__ = ["books_twice", "skips_confirmation", "sound", "suite"]
