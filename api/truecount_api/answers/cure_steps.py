"""Where a cure that is configuration goes on this service.

Only the administrator is told the folders on the service's machine. Others get the files' names.
"""

from truecount_api.server import config_file
from truecount_api.server.settings import Settings

_APPLIES = "The service takes up the change by itself."


def for_config(settings: Settings, *, with_paths: bool) -> str:
    """For lines of TOML."""
    config = config_name(settings, with_paths=with_paths)
    if settings.config_place.exists():
        where = f"The config file is {config}. If it has a table of the same name, add to that table."
    else:
        where = f"This service has no config file yet, so create {config}, or have `truecount init` write it."
    return f"{where} {_APPLIES}"


def for_prices(settings: Settings, *, with_paths: bool) -> str:
    """For lines of the price file, which the config file names."""
    if prices := config_file.price_file(settings.config_place):
        named = prices if with_paths else prices.name
        where = f"Add the models to {named}, in its own columns, with their dollars per million tokens."
    else:
        where = (
            f"Save the lines below as prices.csv beside {config_name(settings, with_paths=with_paths)}, and"
            ' fill in the dollars per million tokens. Put prices = "prices.csv" on the first line of that'
            f" config file{'' if settings.config_place.exists() else ', which you must create'}."
        )
    return f"{where} {_APPLIES}"


def config_name(settings: Settings, *, with_paths: bool) -> str:
    place = settings.config_place
    if with_paths:
        return str(place)
    return place.name if settings.config else f"{place.name} in the service's working directory"
