"""Each generated file, by its path."""

import json
import subprocess
import sys
from pathlib import Path

from sdk.source import client, shapes
from sdk.source.openapi import Api, read

ROOT = Path(__file__).parents[2]
NOTICE = "Generated from the OpenAPI document by `make generate`. Do not edit."


def generated() -> dict[str, str]:
    api = read()
    modules = {
        **shapes.modules(api),
        "client/filters": client.filters(api),
        "client/routes": client.routes(api),
    }
    files = {f"sdk/truecount/{name}.py": f"# {NOTICE}\n{code}" for name, code in modules.items()}
    return {name: _tidied(name, code) for name, code in files.items()} | {
        "api/truecount_api/web/static/parameters.js": _for_the_pages(api)
    }


def _for_the_pages(api: Api) -> str:
    lists = {
        its.name: [parameter.name for parameter in its.parameters]
        for its in api.operations
        if its.name in ("quality", "headline", "total")
    }
    [compared] = (its for its in api.operations if its.name == "compare")
    [by] = (parameter for parameter in compared.parameters if parameter.name == "by")
    exported = {
        "SCOPE": [name for name in lists["quality"] if name not in ("wait", "version")],
        "OF_VERDICTS": [name for name in lists["headline"] if name not in (*lists["quality"], "selections")],
        "OF_LISTS": [name for name in lists["total"] if name not in lists["quality"]],
        "COMPARED_BY": by.schema["examples"],
    }
    return f"// {NOTICE}\n\n" + "".join(
        f"export const {name} = {json.dumps(values)};\n" for name, values in exported.items()
    )


def _tidied(name: str, code: str) -> str:
    for task in (["check", "--fix-only", "--select", "F401,I"], ["format"]):
        command = [sys.executable, "-m", "ruff", *task, "--quiet", "--stdin-filename", name]
        code = subprocess.run(
            command, input=code, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT
        ).stdout
    return code
