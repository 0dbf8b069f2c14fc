"""`truecount signoz`. It joins the command line through an entry point."""

from contextlib import closing
from itertools import chain
from typing import Annotated, Any

import typer

from truecount.errors import TruecountError
from truecount_api.cli.signoz import definitions
from truecount_api.cli.signoz.client import SigNoz
from truecount_api.cli.signoz.provision import check_views, ensure_channel, put_all
from truecount_api.server.settings import Settings

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Set up SigNoz to show the count.")


def _option(variable: str, help: str) -> Any:
    return typer.Option(envvar=f"TRUECOUNT_{variable}", help=help)


@app.command()
def provision(
    signoz_url: Annotated[str, _option("SIGNOZ_URL", "Where SigNoz's pages are.")] = "http://127.0.0.1:8080",
    api_key: Annotated[str | None, _option("SIGNOZ_API_KEY", "A service account's key.")] = None,
    email: Annotated[str | None, _option("SIGNOZ_EMAIL", "Without a key, sign in as this user.")] = None,
    password: Annotated[str | None, _option("SIGNOZ_PASSWORD", "That user's password.")] = None,
    database: Annotated[str, _option("DATABASE", "The database that `serve` uses.")] = Settings.database,
    budget: Annotated[
        float, _option("BUDGET", "Alert when a correct decision costs more US dollars than this.")
    ] = definitions.BUDGET_USD,
    channel: Annotated[
        str, _option("ALERT_CHANNEL", "The SigNoz channel that alerts go to.")
    ] = definitions.CHANNEL,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for SigNoz to start.")] = 0,
) -> None:
    """Create or update the dashboards and alerts. Safe to repeat."""
    dashboards, rules = definitions.dashboards(database), definitions.rules(database, channel, budget)
    if not (api_key or (email and password)):
        raise TruecountError("invalid_argument", "SigNoz needs --api-key, or --email and --password.")
    with closing(SigNoz(signoz_url)) as signoz:
        signoz.wait_until_ready(wait)
        if api_key:
            signoz.use_key(api_key)
        elif email and password:
            signoz.sign_in(email, password)
        check_views(signoz, database, dashboards + rules)
        for line in chain(ensure_channel(signoz, channel), put_all(signoz, dashboards, rules)):
            typer.echo(line)
