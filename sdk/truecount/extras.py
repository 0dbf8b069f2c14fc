"""Says which extra to install when a part of the SDK lacks its libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from truecount.errors import TruecountError

Extra = Literal["cli", "suite", "inspect", "grpc", "pandas", "parquet"]

_PURPOSES: dict[Extra, str] = {
    "cli": "use the command line or truecount.Client",
    "suite": "work with cases or Harbor",
    "inspect": "work with Inspect",
    "grpc": "send spans over gRPC",
    "pandas": "use to_pandas()",
    "parquet": "import Parquet files",
}


class MissingExtraError(TruecountError, ImportError):
    """It is an `ImportError` too, since that is what code around an optional import catches."""

    def __init__(self, extra: Extra) -> None:
        command = f'pip install "truecount-sdk[{extra}]"'
        super().__init__("missing_dependency", f"To {_PURPOSES[extra]}, install the {extra} extra: {command}")


@contextmanager
def needs(extra: Extra) -> Iterator[None]:
    """Goes around the imports of libraries that only `extra` installs."""
    try:
        yield
    except ImportError as error:
        # No extra would mend a fault in our own modules.
        if (error.name or "").startswith("truecount"):
            raise
        raise MissingExtraError(extra) from error
