"""One running service, as its answers see it."""

from dataclasses import dataclass

from truecount_api.server.config_watch import ConfigWatch
from truecount_api.server.settings import Settings
from truecount_ingest.graders.schedule import Schedule
from truecount_ingest.signoz.puller import Puller
from truecount_queries.store import Store


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    config: ConfigWatch
    graders: Schedule
    puller: Puller | None = None
