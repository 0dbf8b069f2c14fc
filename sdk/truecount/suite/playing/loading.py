"""Imports what the command line names, as `module:name` or `file.py:name`. A case can name nothing."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from truecount.arguments import invalid
from truecount.suite.interface import Grader, Suite, Tool
from truecount.suite.playing.episode import described


def resolve(reference: str) -> Any:
    module, _, name = reference.rpartition(":")
    if not (module and name):
        raise invalid(f"{reference!r} must look like my_package.module:name or path/to/file.py:name.")
    folder = Path(module).parent if module.endswith(".py") else Path()
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        loaded = importlib.import_module(Path(module).stem if module.endswith(".py") else module)
        if module.endswith(".py") and Path(loaded.__file__ or "").resolve() != Path(module).resolve():
            raise ImportError(f"the module {loaded.__name__} is another file")
        return reduce(getattr, name.split("."), loaded)
    except Exception as error:
        raise invalid(f"Cannot load {reference}: {described(error)}.") from error


def suite_at(reference: str | None) -> Suite:
    suite = resolve(reference) if reference else Suite()
    if not isinstance(suite, Suite):
        raise invalid(f"{reference} must be a truecount.suite.Suite, not {type(suite).__name__}.")
    for mistake in _mistakes(suite):
        raise invalid(f"In {reference}, {mistake}.")
    return suite


def _mistakes(suite: Suite) -> Iterator[str]:
    if not (suite.environment is None or callable(suite.environment)):
        yield "environment must be a class or a function, since each trial makes its own"
    for part, kind in (("tools", Tool), ("graders", Grader)):
        listed = getattr(suite, part)
        if not (isinstance(listed, Sequence) and all(isinstance(its, kind) for its in listed)):
            yield f"{part} must be a list of truecount.suite.{kind.__name__}"
        elif len({its.name for its in listed}) < len(listed):
            yield f"two {part} have the same name"
    for tool in suite.tools:
        for part in ("parameters", "returns"):
            try:
                Draft202012Validator.check_schema(getattr(tool, part) or {})
            except SchemaError as error:
                yield f"{tool.name}'s {part} must be a JSON Schema, but at {error.json_path} {error.message}"


def revision_of(code: Any, reference: str) -> str:
    """Returns the code's `revision`, or else its name with a digest of its package or file."""
    if (stated := getattr(code, "revision", None)) is not None:
        return str(stated)
    module, _, name = reference.rpartition(":")
    named = Path(module).stem if module.endswith(".py") else module
    digest = hashlib.sha256()
    for top in sorted(
        {its.partition(".")[0] for its in (named, getattr(inspect.getmodule(code), "__name__", named))}
    ):
        file = Path(
            getattr(sys.modules.get(top), "__file__", None) or getattr(sys.modules[named], "__file__", "")
        )
        for path in sorted(file.parent.rglob("*.py")) if file.name == "__init__.py" else [file]:
            digest.update(path.read_bytes())
    return f"{getattr(code, '__name__', name)}@{digest.hexdigest()[:8]}"
