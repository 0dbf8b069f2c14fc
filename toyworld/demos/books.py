"""What `truecount demo --books` shows: a statement, why the figure moved, and the provider's bill."""

from collections.abc import Mapping
from contextlib import chdir
from datetime import datetime, timedelta
from pathlib import Path

from toyworld.demos.telling import run, say
from toyworld.helpdesk import files, telemetry
from toyworld.helpdesk.tickets import DECEMBER, NOVEMBER, OCTOBER, Ticket, tickets, untraced_calls
from toyworld.roads.replies import Price
from truecount.cli.commands.administration import follow_recount
from truecount.cli.display.layout import Heading, paragraph
from truecount.cli.display.statements import bridge
from truecount.cli.output import print_lines
from truecount.client import Client
from truecount.statements import prose

WAIT_SECONDS = 60


def show(url: str) -> None:
    print_lines([Heading("Truecount: close the books, explain a change, and check the bill")])
    print_lines(
        paragraph("An agent answers tickets. It, its customers, its prices and its bill are simulated.")
    )
    october, november = tickets(OCTOBER, NOVEMBER), tickets(NOVEMBER, DECEMBER)
    with Client(url) as client, chdir(Path(client.config().data["file"]).parent):
        say("1. October is closed with the outcomes that were known on 1 November, at list prices.")
        _set_prices(client, files.LIST_PRICES)
        telemetry.send(url, october)
        _import_outcomes(client, october, NOVEMBER)
        run(url, "statement close 2026-10 --source reality --by label.customer")

        say(
            "2. Late outcomes come in, and a price file brings the agreed discount."
            " What was reported stays put, and `truecount statement show` bridges it to today."
        )
        telemetry.send(url, november)
        _import_outcomes(client, october + november, DECEMBER + timedelta(days=30))
        _set_prices(client, files.AGREED_PRICES)
        print_lines(["", *bridge(client.statement("2026-10").data)])

        say("3. Why does a correct decision cost more in November?")
        run(url, "explain --baseline 2026-10 --candidate 2026-11 --source reality")

        say("4. October's bill arrives. On one day, a script that sends no traces used the same account.")
        calls = [call for ticket in october for call in ticket.calls]
        Path("bill.csv").write_text(files.bill(calls + untraced_calls()))
        run(url, "import bill bill.csv")
        run(url, "reconciliation --from 2026-10-29 --to 2026-11-01")

        say("5. October's statement now says how much of the bill it accounts for.")
        print_lines(paragraph(prose.bill(client.statement("2026-10").data)))


def _import_outcomes(client: Client, of: list[Ticket], known_by: datetime) -> None:
    Path("outcomes.csv").write_text(files.outcomes(of, known_by))
    defaults = {"source": "reality", "evaluation": "ticket.solved"}
    client.import_grades("outcomes.csv", correct="solved", incorrect="reopened", defaults=defaults)


def _set_prices(client: Client, prices: Mapping[str, Price]) -> None:
    Path("prices.csv").write_text(files.prices(prices))
    Path("truecount.toml").write_text('prices = "prices.csv"\n')
    client.config(wait=WAIT_SECONDS)
    follow_recount(client, client.rebuild_progress())
