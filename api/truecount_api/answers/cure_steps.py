"""Where a cure that is configuration goes on this service, and the step that applies it.

Only the administrator is told the folders on the service's machine. Others get the files' names.
"""

from pathlib import Path

from truecount_api.server import config_file
from truecount_api.server.settings import Settings

_NEW_FILE = Path("truecount.toml")


def for_config(settings: Settings, *, with_paths: bool) -> str:
    """For lines of TOML."""
    config = _config(settings, with_paths)
    if settings.config_in_use:
        where = f"The config file is {config}. If it has a table of the same name, add to that table."
    else:
        where = f"This service has no config file yet, so create {config}."
    return f"{where} {_step(settings)}"


def for_prices(settings: Settings, *, with_paths: bool) -> str:
    """For lines of the price file, which the config file names."""
    if (file := settings.config_in_use) and (prices := config_file.price_file(file)):
        named = prices if with_paths else prices.name
        where = f"Add the models to {named}, in its own columns, with their dollars per million tokens."
    else:
        where = (
            f"Save the lines below as prices.csv beside {_config(settings, with_paths)}, and fill in the"
            ' dollars per million tokens. Put prices = "prices.csv" on the first line of that config file'
            f"{'' if file else ', which you must create'}."
        )
    return f"{where} {_step(settings)}"


def _config(settings: Settings, with_paths: bool) -> str:
    place = settings.config_place
    if with_paths or not place:
        return str(place or _NEW_FILE)
    return place.name if settings.config else f"{place.name} in the service's data folder"


def _step(settings: Settings) -> str:
    if not settings.config_place:
        return f"Then start the service again with `--config {_NEW_FILE}`."
    token = "" if settings.access.is_open else " with the administrator's token"
    return f"Then run `truecount rebuild`{token}."
