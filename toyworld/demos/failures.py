"""What `truecount demo --loop` shows: the steps of docs/start/tutorial.md, by the same commands."""

from contextlib import chdir
from tempfile import TemporaryDirectory

from toyworld import bookings
from toyworld.bookings.production import CUSTOMERS, Agent, serve_customers
from toyworld.demos.telling import run, say
from truecount.cli.display.layout import Heading, paragraph
from truecount.cli.output import print_lines
from truecount.client import Client
from truecount.errors import TruecountError

_RUN = "run --suite toyworld.bookings:suite --concurrency 2 --agent toyworld.bookings:"


def show(url: str) -> None:
    def online(agent: Agent, seed: int) -> None:
        right = serve_customers(url, agent, seed=seed)
        print_lines([f"{agent.__name__} served {right} of {CUSTOMERS} customers right."])

    def truecount(line: str, ends_in: str | None = None) -> None:
        try:
            run(url, line)
        except TruecountError as error:
            if error.code != ends_in:
                raise
        else:
            if ends_in:
                raise TruecountError("demo_failed", "That should have failed, and passed.")

    print_lines([Heading("Truecount: from a failure online to a case, and back")])
    print_lines(
        paragraph(
            "An agent books flights. It, its customers and its prices are simulated, and no model is called."
        )
    )
    # The folder stands for the user's repository.
    with TemporaryDirectory(prefix="truecount-demo-") as folder, chdir(folder), Client(url) as client:
        say("1. In production, the agent sometimes books twice.")
        online(bookings.books_twice, 1)
        first = client.candidates(wait=60).data["rows"][0]["id"]
        truecount("candidates")
        say("2. The first cluster is promoted, with no edit by hand.")
        truecount(f"promote {first} --cases 10")
        say("3. A replay passes: recorded results hide what the calls do.")
        truecount(f"{_RUN}books_twice --layer regression --run replay")
        say("4. The simulator executes them, and catches the second booking.")
        truecount(f"{_RUN}books_twice --layer interactive --trials 2 --run before", ends_in="trials_failed")
        say("5. The fixed agent passes, and so does the gate.")
        truecount(f"{_RUN}sound --layer interactive --trials 2 --run after")
        truecount("gate --by run --baseline before --candidate after")
        say("6. It goes live, and the rate online falls.")
        online(bookings.sound, 2)
        truecount(f"fixed {first} --agent-revision sound --wait 60")
        truecount("loop")
