"""YAML as plain data, with the line of each value. It builds no object, and so can run no code.

Bare words are read as JSON reads them, so that `NO`, `yes`, `007` and `2026-03-01` stay text.
"""

import json
import math
import re
from typing import Any

from truecount.extras import needs

with needs("suite"):
    import yaml

MAX_DEPTH = 50

Where = tuple[str | int, ...]

_LITERALS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
_SURROGATE = re.compile("[\ud800-\udfff]")


class MistakeError(Exception):
    def __init__(self, line: int, where: Where, cause: str) -> None:
        super().__init__(cause)
        self.line, self.where = line, where


def load(data: bytes | str) -> tuple[Any, dict[Where, int]]:
    try:
        events = yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        readers = (_Reader(events) for event in events if isinstance(event, yaml.DocumentStartEvent))
        documents = [reader for reader in readers if reader.value is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = "look for a tab, a no-break space, or text that needs quotes"
        raise MistakeError(line, (), f"it is not YAML: {cure} ({error.problem})") from None
    except yaml.YAMLError:
        raise MistakeError(1, (), "it is not text; save it as UTF-8") from None
    if len(documents) > 1:
        raise MistakeError(documents[1].lines[()], (), "a second document begins; keep one case in a file")
    return (documents[0].value, documents[0].lines) if documents else (None, {(): 1})


class _Reader:
    def __init__(self, events: Any) -> None:
        self._events = events
        self.lines: dict[Where, int] = {}
        self.value = self._read(next(events), ())

    def _read(self, event: Any, where: Where) -> Any:
        line = event.start_mark.line + 1
        self.lines.setdefault(where, line)
        if isinstance(event, yaml.AliasEvent):
            raise MistakeError(line, where, "aliases are not read; write the value out, or quote it")
        if event.tag:
            raise MistakeError(line, where, "tags are not read; quote a text that begins with !")
        if len(where) > MAX_DEPTH:
            raise MistakeError(line, where[:3], f"it nests over {MAX_DEPTH} deep")
        if isinstance(event, yaml.ScalarEvent):
            return event.value if event.style else _bare(event.value)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._read(item, (*where, index)) for index, item in enumerate(self._inside())]
        found = {}
        for key in self._inside():
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent) or key.tag:
                raise MistakeError(line, where, "a key must be text; quote a value that begins with {")
            if key.value in found:
                raise MistakeError(line, (*where, key.value), "it is given twice; keep one")
            self.lines[*where, key.value] = line
            found[key.value] = self._read(next(self._events), (*where, key.value))
        return found

    def _inside(self) -> Any:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _bare(text: str) -> Any:
    if text.lower() in _LITERALS:
        return _LITERALS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    text = _SURROGATE.sub("\ufffd", text)
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style or (None if _bare(text) is text else "'")
    )


_Dumper.add_representer(str, _text)


def dump(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
