"""Parse a body whose text is broken.

Senders truncate long prompts in the middle of a character: Go leaves invalid UTF-8, and JavaScript a lone
surrogate. The fast parsers refuse the whole body for that, so it gets a second, slower reading in which
each broken character becomes U+FFFD.
"""

import json
from functools import cache
from typing import Any, TypeVar

import orjson
from google.protobuf import message_factory
from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message

from truecount_ingest.otlp.limits import check_openings
from truecount_queries.errors import Undecodable

M = TypeVar("M", bound=Message)


def parse_json(body: bytes) -> Any:
    check_openings(body, rb"[{\[]")
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        text = json.dumps(json.loads(body.decode("utf-8-sig", "replace")), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except (ValueError, RecursionError) as error:
        raise Undecodable(f"The body is not JSON: {error}.") from None


def parse_protobuf(kind: type[M], body: bytes) -> M:
    # These bytes begin a record, an attribute's value or another tiny message. Ordinary text has none.
    check_openings(body, rb"\x12|\x0a[\0\2]|[\x1a\x22\x32\x4a\x5a\x6a][\0-\x08]")
    try:
        return kind.FromString(body)
    except DecodeError:
        pass
    descriptor: Any = kind.DESCRIPTOR
    try:
        twin = _twin(descriptor).FromString(body)
        _mend(twin, descriptor)
        return kind.FromString(twin.SerializeToString())
    except DecodeError:
        raise Undecodable(f"The body is not a protobuf {descriptor.name}.") from None


@cache
def _twin(descriptor: Descriptor) -> type[Message]:
    """The same message with bytes in place of strings: alike on the wire, but not validated."""
    pool = DescriptorPool()
    _add_twin_file(pool, descriptor.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(descriptor.full_name))


def _add_twin_file(pool: DescriptorPool, file: FileDescriptor) -> None:
    for dependency in file.dependencies:
        _add_twin_file(pool, dependency)
    twin = FileDescriptorProto.FromString(file.serialized_pb)
    for message in twin.message_type:
        _strings_to_bytes(message)
    pool.Add(twin)


def _strings_to_bytes(message: DescriptorProto) -> None:
    for field in message.field:
        if field.type == FieldDescriptorProto.TYPE_STRING:
            field.type = FieldDescriptorProto.TYPE_BYTES
    for nested in message.nested_type:
        _strings_to_bytes(nested)


def _mend(twin: Message, descriptor: Descriptor) -> None:
    for twin_field, value in twin.ListFields():
        field = descriptor.fields_by_number[twin_field.number]
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                _mend(inner, field.message_type)
        elif field.type == field.TYPE_STRING:
            if isinstance(value, bytes):
                setattr(twin, field.name, _mended(value))
            else:
                value[:] = [_mended(item) for item in value]


def _mended(text: bytes) -> bytes:
    return text.decode(errors="replace").encode()
