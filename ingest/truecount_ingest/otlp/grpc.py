"""OTLP over gRPC."""

import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore

import grpc

from truecount_ingest.otlp import signals
from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_ingest.otlp.signals import MAX_BODY_BYTES, SIGNALS, Signal
from truecount_queries.errors import Forbidden, Invalid, TooLarge, Unauthorized, Unavailable
from truecount_queries.intake.raw import Sink

MAX_EXPORTS = 32
_CODES = {
    Unavailable: grpc.StatusCode.UNAVAILABLE,
    TooLarge: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Unauthorized: grpc.StatusCode.UNAUTHENTICATED,
    Forbidden: grpc.StatusCode.PERMISSION_DENIED,
}

Authorize = Callable[[str], None]  # takes the `authorization` header, and raises to refuse


def start(
    sink: Sink,
    host: str,
    port: int,
    max_body_bytes: int = MAX_BODY_BYTES,
    authorize: Authorize = lambda _: None,
) -> grpc.Server:
    """A running server, which the caller stops. Raises `Invalid` if it cannot listen there."""
    host = host.strip("[]")
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    # gRPC's own limit on concurrency answers RESOURCE_EXHAUSTED, on which clients drop their batch.
    # So we count exports ourselves, and keep spare threads to turn the excess away.
    slots = BoundedSemaphore(MAX_EXPORTS)
    server = grpc.server(
        ThreadPoolExecutor(MAX_EXPORTS + 8, thread_name_prefix="otlp-grpc"),
        handlers=[_handler(signal, sink, slots, authorize) for signal in SIGNALS],
        # With port reuse, a second service would start on a busy port and take half of the traffic.
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", max_body_bytes)],
    )
    try:
        _probe(host, port)
        server.add_insecure_port(address)
    except (OSError, OverflowError, RuntimeError) as error:
        cause = (getattr(error, "strerror", None) or "it cannot be opened").lower()
        raise Invalid(
            f"Cannot listen for OTLP/gRPC on {address} ({cause}); "
            "choose another port with --otlp-grpc-port, or 0 for none."
        ) from None
    server.start()
    return server


def _probe(host: str, port: int) -> None:
    """Find a busy port before gRPC's core does: it would log to stderr, and not tell us the cause."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))


def _handler(
    signal: Signal, sink: Sink, slots: BoundedSemaphore, authorize: Authorize
) -> grpc.GenericRpcHandler:
    def export(body: bytes, context: grpc.ServicerContext) -> bytes:
        if not slots.acquire(blocking=False):
            _refuse(context, Unavailable("Too many exports at once; send this one again.", code="overloaded"))
        try:
            authorize(str(dict(context.invocation_metadata()).get("authorization", "")))
            with MemoryBudget() as budget:
                budget.grow_to(len(body))
                reply, stored = signal.take(body, signal.from_protobuf, sink).result()
                stored.result(signals.STORE_TIMEOUT_SECONDS)
        except Exception as error:
            _refuse(context, error)
        finally:
            slots.release()
        return reply.SerializeToString()

    # No deserializer: the bytes come as sent, so that broken text can be repaired.
    return grpc.method_handlers_generic_handler(
        signal.service, {"Export": grpc.unary_unary_rpc_method_handler(export)}
    )


def _refuse(context: grpc.ServicerContext, error: Exception) -> None:
    problem = signals.refused(error)
    codes = (code for kind, code in _CODES.items() if isinstance(problem, kind))
    context.abort(next(codes, grpc.StatusCode.INVALID_ARGUMENT), str(problem))
