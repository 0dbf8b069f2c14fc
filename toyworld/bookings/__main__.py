"""`python -m toyworld.bookings AGENT`: a day of production."""

from enum import StrEnum
from typing import Annotated

import typer

from toyworld import bookings
from toyworld.bookings.production import CUSTOMERS, serve_customers
from truecount import TruecountError


class Name(StrEnum):
    SOUND = "sound"
    BOOKS_TWICE = "books_twice"
    SKIPS_CONFIRMATION = "skips_confirmation"


def main(
    agent: Name,
    endpoint: Annotated[
        str | None,
        typer.Option(help="OTLP/HTTP base URL. Without it the OTEL_* variables decide, else port 4318."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Draws the customers.")] = 1,
    customers: Annotated[int, typer.Option(min=1, max=100_000)] = CUSTOMERS,
) -> None:
    """Have an agent serve simulated customers, and send its decisions to Truecount as online."""
    try:
        right = serve_customers(endpoint, getattr(bookings, agent), seed=seed, customers=customers)
    except TruecountError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from error
    typer.echo(f"{agent} served {right} of {customers} customers right.")


if __name__ == "__main__":
    typer.run(main)
