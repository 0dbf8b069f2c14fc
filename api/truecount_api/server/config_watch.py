"""Keeps the config file in force while it changes. One that cannot be used changes nothing."""

import logging
import threading
from dataclasses import replace
from typing import Literal

from truecount_api.server import config_file
from truecount_api.server.config_sources import ConfigSources
from truecount_api.server.settings import Settings
from truecount_queries.admin import in_force, shared_config
from truecount_queries.clickhouse.engine import report
from truecount_queries.config import Config
from truecount_queries.errors import Invalid, Unavailable
from truecount_queries.store import Store

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
QUIET_SECONDS = 1.0  # a file that changes again within this time is still being saved

ConfigState = Literal["none", "in_force", "pending", "faulty"]


class ConfigWatch:
    def __init__(self, settings: Settings) -> None:
        """Reads the file, and raises `Invalid` if it cannot be used."""
        self.path = settings.config_place
        self.fault: str | None = None  # it may name paths and quote the file, so it is for the administrator
        self._is_named = settings.config is not None
        self._own: Config | None = None  # the last that was taken from this instance's file
        self._sources = ConfigSources()
        # The last that was taken from any instance's file. It is None while there has been no file.
        self.given = self._own = self._read(self._sources)
        self.file_sha256 = self._sources.sha256.get(self.path)
        self._taking_up = threading.Lock()
        self._dealt_with = threading.Condition()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="config", daemon=True)

    @property
    def state(self) -> ConfigState:
        if self._sources.have_changed():
            return "pending"
        return "faulty" if self.fault else "none" if self._own is None else "in_force"

    def start(self, store: Store) -> None:
        self._store = store
        self._followed = shared_config.changed_at(store.engine)  # a start is under its own configuration
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        self._thread.join()

    def wait(self, seconds: float) -> ConfigState:
        """Waits for the files, as they are now, to be taken up or refused."""
        if (state := self.state) != "pending":
            return state
        self._wake.set()
        with self._dealt_with:
            self._dealt_with.wait_for(lambda: not self._sources.have_changed(), seconds)
        return self.state

    def rebuild(self) -> None:
        """Reads the files and recounts. As someone has asked for it, an emptied file is taken as meant."""
        with self._taking_up:
            sources = ConfigSources()
            own = self._read(sources)
            if self._sources.have_changed() and not self._stand_still(sources):
                raise Unavailable("The config file is still being saved; try again.", code="busy")
            self._store.count.recount(self._shared(self.given if own is None else own))
            self._note(sources, own)

    def _run(self) -> None:
        failing = False
        while not self._stop.is_set():
            self._wake.clear()
            try:
                with self._taking_up:
                    if self._sources.have_changed():
                        self._take_up()
                    if not self._store.engine.embedded:
                        self._follow()
                failing = False
            except Exception as error:
                if not failing:
                    report(
                        log, "The configuration cannot be brought up to date, and will be tried again", error
                    )
                failing = True
            if failing or not self._sources.have_changed():
                (self._stop if failing else self._wake).wait(LOOK_SECONDS)

    def _take_up(self) -> None:
        sources, own, fault = ConfigSources(), self._own, None
        try:
            own = self._unless_emptied(self._read(sources), sources)
        except Invalid as error:
            fault = str(error)
        if not self._stand_still(sources):
            return
        if fault:
            log.error("The last good configuration stays in force. %s", fault)
        elif own != self._own:
            self._store.count.reconfigure(self._shared(own))
            log.info("The configuration in %s is now in force.", self.path)
        self._note(sources, own, fault)

    def _stand_still(self, sources: ConfigSources) -> bool:
        """Waits, and says whether the files are still as they were read. Half a file can be valid TOML."""
        return not (self._stop.wait(QUIET_SECONDS) or sources.have_changed())

    def _follow(self) -> None:
        """Takes up a change that any instance on this server has made."""
        engine = self._store.engine
        if (changed := shared_config.changed_at(engine)) != self._followed:
            self.given = shared_config.latest(engine)
            self._store.count.follow(self.given)
            self._followed = changed

    def _read(self, sources: ConfigSources) -> Config | None:
        is_there = sources.exists(self.path)
        if self._own is not None and not is_there:
            raise Invalid(f"The config file {self.path} is gone; put it back, or start the service again.")
        return config_file.load(self.path, sources) if is_there or self._is_named else None

    def _unless_emptied(self, own: Config | None, sources: ConfigSources) -> Config | None:
        if sources.blank and own != replace(self._store.count.config, price_list=None):
            raise Invalid(f"{sources.blank[0]} is empty; if that is meant, put a comment in it.")
        return own

    def _shared(self, given: Config | None) -> Config:
        """Tells the store and the other instances, and returns the configuration that is then in force."""
        engine, self.given = self._store.engine, given
        config = in_force.config(engine, given)
        if given is not None and not engine.embedded:
            shared_config.publish(engine, config)
        return config

    def _note(self, sources: ConfigSources, own: Config | None, fault: str | None = None) -> None:
        with self._dealt_with:
            self._own, self.fault = own, fault
            if not fault:
                self.file_sha256 = sources.sha256.get(self.path)
            self._sources = sources  # last, since answers go ahead as soon as they see it
            self._dealt_with.notify_all()
