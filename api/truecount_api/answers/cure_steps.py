"""Where a cure that is configuration goes on this service, and the step that applies it."""

from pathlib import Path

from truecount_api.server import config_file
from truecount_api.server.settings import Settings

_NEW_FILE = "truecount.toml"


def for_config(settings: Settings) -> str:
    """For lines of TOML."""
    if file := settings.config_in_use:
        where = f"The config file is {file}. If it has a table of the same name, add to that table."
    else:
        where = f"This service has no config file yet, so create {settings.config_place or _NEW_FILE}."
    return f"{where} {_step(settings)}"


def for_prices(settings: Settings) -> str:
    """For lines of the price file, which the config file names."""
    config = settings.config_place or Path(_NEW_FILE)
    if settings.config_in_use and (prices := config_file.price_file(config)):
        where = f"Add the models to {prices}, in its own columns, with their dollars per million tokens."
    else:
        where = (
            f"Save the lines below as {config.with_name('prices.csv')}, and fill in the dollars per million"
            f' tokens. Put prices = "prices.csv" on the first line of {config}'
            f"{'' if settings.config_in_use else ', which is a new file'}."
        )
    return f"{where} {_step(settings)}"


def _step(settings: Settings) -> str:
    if not settings.config_place:
        return f"Then start the service again with `--config {_NEW_FILE}`."
    token = "" if settings.access.is_open else " with the administrator's token"
    return f"Then run `truecount rebuild`{token}."
