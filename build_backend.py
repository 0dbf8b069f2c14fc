"""Hatchling, but an install from source takes the SDK from the same source, since no index has it.

An installer resolves dependencies from the metadata that it asks for before it builds. Only that names the
SDK's folder. The wheel names the SDK's version, so it holds no path and can be installed anywhere. PEP 517
wants the two to be identical, but pip does not compare them.
"""

import re
from pathlib import Path

from hatchling.build import (
    build_editable,
    build_sdist,
    build_wheel,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)
from hatchling.builders.wheel import WheelBuilder

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

_ROOT = Path(__file__).resolve().parent
_SDK_BY_VERSION = re.compile(r"^(Requires-Dist: truecount-sdk\[.+?\])==[^;\n]+", re.MULTILINE)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    # Hatchling hides its own version of this hook from pip.
    builder = WheelBuilder(str(_ROOT))
    metadata = builder.config.core_metadata_constructor(builder.metadata)
    metadata = _SDK_BY_VERSION.sub(rf"\1 @ {(_ROOT / 'sdk').as_uri()} ", metadata)
    folder = Path(metadata_directory, f"{builder.artifact_project_id}.dist-info")
    folder.mkdir(exist_ok=True)
    (folder / "METADATA").write_text(metadata, encoding="utf-8")
    return folder.name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
