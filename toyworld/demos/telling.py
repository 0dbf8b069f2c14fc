"""How a demo tells its steps, and runs the commands that a user would."""

import shlex

from truecount.cli.app import application
from truecount.cli.display.layout import Heading, paragraph
from truecount.cli.output import print_lines


def say(text: str) -> None:
    print_lines(["", *map(Heading, paragraph(text))])


def run(url: str, line: str) -> None:
    print_lines(["", f"$ truecount {line}"])
    application()([*shlex.split(line), "--url", url], standalone_mode=False)
