"""Delivers the spans that the SDK has kept, each to the endpoint that it was meant for."""

import shlex
import time
from contextlib import closing
from dataclasses import dataclass, field

from truecount.client.otlp import ATTEMPTS
from truecount.errors import TruecountError
from truecount.recording.delivery import posting
from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.posting import Loss
from truecount.recording.delivery.spool import KeptFile, Spool, root
from truecount.recording.delivery.transport import Transport, UndeliveredError, transport_to


@dataclass
class Sent:
    files: int = 0
    spans: int = 0
    errors: list[str] = field(default_factory=list)


def spools() -> list[Spool]:
    return [spool for folder in sorted(root().glob("*")) if (spool := Spool.at(folder))]


def deliver(spool: Spool, *, named: bool) -> Sent:
    sent = Sent()
    try:
        if files := spool.files():
            destination = _destination(spool, named)
            with closing(transport_to(destination)) as transport:
                for file in files:
                    _deliver_file(transport, file, destination.timeout, sent)
    except UndeliveredError as error:
        sent.errors.append(f"cannot deliver to {spool.address} ({error}), so its spans stay")
    except (OSError, TruecountError) as error:
        sent.errors.append(str(error))
    return sent


def _destination(spool: Spool, named: bool) -> Destination:
    """The variables' credentials go only to the variables' endpoint."""
    stated, bare = Destination.from_environment(), Destination(spool.protocol, spool.address)
    same_endpoint = (stated.protocol, stated.address) == (spool.protocol, spool.address)
    # Other credentials may be another account's, so they are used only for a folder that the user names.
    if same_endpoint and (named or stated.fingerprint == spool.folder.name):
        return stated
    if bare.fingerprint == spool.folder.name:
        return bare
    raise TruecountError(
        "other_credentials",
        f"its spans are for {spool.address}, with credentials that are not set here. Set the"
        f" OTEL_EXPORTER_OTLP_* variables for it, and run `truecount send {shlex.quote(str(spool.folder))}`",
    )


def _deliver_file(transport: Transport, file: KeptFile, timeout: float, sent: Sent) -> None:
    try:
        body = file.read()
    except ValueError as error:
        sent.errors.append(str(error))
        return
    if body is None:
        return
    if losses := _post(transport, body, timeout):
        # The file stays, so the next process that records counts these as dropped.
        sent.errors += [f"{loss.records:,} spans were not taken: {loss.reason}" for loss in losses]
        return
    file.remove()
    sent.files += 1
    sent.spans += file.spans


def _post(transport: Transport, body: bytes, timeout: float) -> list[Loss]:
    for failures in range(1, ATTEMPTS):
        try:
            return posting.post(transport, body, timeout)
        except UndeliveredError as error:
            if error.retry_after is None:
                raise
            time.sleep(posting.pause(failures, error.retry_after))
    return posting.post(transport, body, timeout)
