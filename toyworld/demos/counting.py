"""What `truecount demo` shows: the toy world's run, as the command line reports it."""

import toyworld
from truecount.cli.display import counts
from truecount.cli.display.layout import Heading, Lines, paragraph
from truecount.cli.output import print_lines, receipt, warn
from truecount.client import Client

WAIT_SECONDS = 60


def show(url: str) -> None:
    print_lines(_introduction())
    run = toyworld.send_run(url, timeout=WAIT_SECONDS).run
    with Client(url) as client:
        math = client.headline(source="math", run=run, wait=WAIT_SECONDS)
        sections = [
            ("Math checks each answer against Dijkstra's algorithm.", counts.headline(math)),
            (
                "Reality asks another question, later: did the journey arrive on time?",
                counts.headline(client.headline(source="reality", run=run)),
            ),
            (
                "The same records can be made to look cheaper.",
                counts.correction(client.correction(source="math", run=run)),
            ),
            (
                "An AI judge's opinion is compared with proof, and never enters the headline.",
                counts.agreement(client.agreement(a="ai_judge", b="math", run=run)),
            ),
            (
                "Each driver, on each type of decision.",
                counts.breakdown(client.breakdown(source="math", run=run)),
            ),
        ]
    for number, (lead, lines) in enumerate(sections, 1):
        print_lines(["", *paragraph(f"{number}. {lead}"), "", *lines])
    print_lines(["", receipt(math.query)])
    warn(math.warnings)


def _introduction() -> Lines:
    yield Heading("Truecount: what a correct decision costs, and who says it was correct")
    yield from paragraph(
        "Drivers answer questions about a road map, and send their decisions over OTLP. The drivers are"
        " simulated: their skill and prices are made up, and say nothing about any real model."
    )
