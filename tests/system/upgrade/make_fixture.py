"""Makes first_release.tar.xz and its answers, by running the first release on traffic of our own.

python -m tests.system.upgrade.make_fixture FOLDER, where FOLDER is a checkout of the commit 130a38d.
"""

import json
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.cases import FAIL, PASS
from tests.support.records import MONDAY_NOON, SECOND, Case, send
from tests.support.service import Service
from tests.support.signoz import until

ARCHIVE = Path(__file__).with_name("first_release.tar.xz")
ANSWERS = Path(__file__).with_name("first_release.json")
CONFIG = 'prices = "prices.csv"\n[attributes]\nkey = "app.ticket"\nlabel.team = "app.team"\n'
FILES = {"prices.csv": "model,input_usd_per_mtok,output_usd_per_mtok\nzz,2,8\n"}
STAGES = ("raw", "content", "whole")  # what each stage's rows had lost, or that they had lost nothing
OUTCOMES = "key,source,evaluation,label,explanation\n" + "".join(
    f"{stage}-{n},reality,paid,{'yes' if n % 2 else 'no'},ticket {stage}-{n} is closed\n"
    for stage in STAGES
    for n in range(4)
)
QUESTIONS = [
    "headline",
    "headline?source=reality",
    "breakdown?by=service,model,label.team",
    "breakdown?by=reason",
    "spend",
    "agreement",
    "decisions?limit=100",
    "candidates?status=all",
    "reviews",
]


def traffic(name, hour):
    """That release took only the prompt for content, and none of the other texts that say `private`."""
    case = Case(name, MONDAY_NOON + hour * 3600 * SECOND)
    for n in range(4):
        reply = {"id": f"{name}:{n}", "model": "zz", "choices": [f"a private reply in {name}"]}
        stated = {
            "gen_ai.input.messages": f"a private prompt in {name}",
            "output.value": json.dumps(reply),
            "gen_ai.tool.call.arguments.word": f"private-{name}",
            "gen_ai.tool.call.arguments.card": 4111111111111111,
            "acme.notes": f"private notes in {name}",
            "app.ticket": f"{name}-{n}",
            "app.team": "Payments and refunds",
            "app.tier": "gold",
        }
        resource = {"acme.about": f"a private resource in {name}"}
        call = case.span(
            f"{n}/call", op="chat", model="zz", input=1000 + n, output=50, resource=resource, **stated
        )
        call.name = f"a private name for the call in {name}"
    explained = {"gen_ai.evaluation.explanation": f'got "a private answer in {name}" for order 7'}
    case.event("0/call", **FAIL, **explained)
    case.log(id="1", **FAIL, **explained)
    case.log("2/call", **FAIL, reason="wrong_route")
    case.event("3/call", **PASS)
    return case.records


def ask(service, question):
    return service.http.get(f"/api/v1/{question}").raise_for_status().json()["data"]


def rows_in(service, view):
    return service.http.post("/api/v1/sql", json={"sql": f"SELECT count() FROM {view}"}).json()["data"][
        "rows"
    ][0][0]


def fill(service):
    for hour, (stage, flag) in enumerate((("raw", "--keep-raw"), ("content", "--keep-content"))):
        send(service, traffic(stage, hour))
        service.flags += [flag, "1s"]
        service.restart()
        views = ("raw_spans_v1", "raw_logs_v1") if stage == "raw" else ("span_content_v1", "log_content_v1")
        until(lambda views=views: not any(rows_in(service, view) for view in views))
        service.flags[-1] = "forever"
        service.restart()
    send(service, traffic("whole", 2) + traffic("erased", 3))
    service.upload(OUTCOMES).raise_for_status()
    service.http.post("/api/v1/admin/forget?service=erased").raise_for_status()
    until(lambda: not ask(service, "admin/forget")["running"])
    reviews = {
        "got <*> for order <*>": {"action": "override", "impact": 3},
        "wrong_route": {"action": "dismiss"},
    }
    for row in ask(service, "candidates")["rows"]:
        if review := reviews.get(row["reason"]):
            service.http.post(f"/api/v1/candidates/{row['id']}/review", params=review).raise_for_status()
    service.http.post("/api/v1/admin/backup?name=released").raise_for_status()


def anonymous(entry):
    if Path(entry.name).name in ("engine.xml", "status"):  # they are written at each start
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def main(release):
    sources = ":".join(str(release / part) for part in ("analysis", "api", "ingest", "queries", "sdk"))
    python = ("env", f"PYTHONPATH={sources}", "PYTHONDONTWRITEBYTECODE=1", sys.executable)
    with (
        TemporaryDirectory() as folder,
        closing(Service(Path(folder), CONFIG, FILES, python=python)) as service,
    ):
        fill(service)
        answers = {question: ask(service, question) for question in QUESTIONS}
        ANSWERS.write_text(json.dumps(answers, indent=1) + "\n")
        time.sleep(40)  # for the files that merges have replaced to go
        service.process.terminate()
        service.process.wait()
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            archive.add(Path(folder, "data"), "data", filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
