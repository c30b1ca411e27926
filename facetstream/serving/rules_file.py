"""Follows the rules in a file of settings, while the old ones serve on."""

import logging
from collections.abc import Callable
from pathlib import Path

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings
from facetstream.serving.service import Service
from facetstream.serving.snapshots import signature

log = logging.getLogger(__name__)


class RulesFile:
    def __init__(
        self, service: Service, path: Path | None = None, read: Callable[[], Settings] = Settings
    ) -> None:
        """`read` gives the settings as the process would start with them now."""
        self._service, self._path, self._read = service, path, read
        self._seen: object = None
        self._tried: object = None
        self.refusal: str | None = None
        self.unmatched: list[str] = []
        """Sentences on the rules that match nothing in the catalogue."""

    def look(self) -> bool:
        """Take up a change that has stood since the last look. True if that needs the arms loaded anew."""
        if not self._path:
            return False
        before, self._seen = self._seen, signature(self._path)
        if not self._seen == before != self._tried:
            return False
        self._tried = self._seen
        try:
            changed = (rules := self._read().rules) != self._service.settings.rules
            applied, self.refusal = not changed or self._service.use_rules(rules), None
        except (UserError, OSError) as error:
            self.refusal = f"The rules in {self._path} are refused, and the old ones stay: {error}"
            log.error("%s", self.refusal)
            return False
        if changed:
            log.info("Took up the rules in %s.", self._path)
        if applied:
            self.report()
        return not applied

    def report(self) -> None:
        """Each sentence is logged when it first comes true."""
        found = self._service.recommender.shop.unmatched_rules()
        for sentence in found:
            if sentence not in self.unmatched:
                log.warning("%s", sentence)
        self.unmatched = found
