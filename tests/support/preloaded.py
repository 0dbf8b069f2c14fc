"""Importing this does the work that is the same for every service, so that its forks need not (forks.py).

The engine is left out, since a fork would lack its threads.
"""

import gc

import truecount_api.server.running  # noqa: F401
from truecount.cli.app import application
from truecount_api.http import rest
from truecount_queries.reports.catalogue import catalogue

application()
catalogue()
rest.router()
gc.freeze()  # or each fork's collector would walk all of this, and so copy it
