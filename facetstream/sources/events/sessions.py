"""Gives each row of a log its session, as the log goes by in time order."""

from collections.abc import Sequence

import polars as pl

from facetstream.sources.events.mapping import login_of
from facetstream.sources.events.visits import IDLE, session_of


class SessionCutter:
    def __init__(self) -> None:
        self._visits: dict[str, Sequence[int]] = {}
        self._signed_in: dict[str, tuple[str, int]] = {}
        """By login, the session in which it was last seen, and when."""

    def cut(self, span: pl.DataFrame) -> pl.DataFrame:
        """The rows that only showed who is signed in are left out."""
        if not len(span) or not (span["session_id"].has_nulls() or span["login"].is_not_null().any()):
            return span
        rows = span.select("session_id", "visitor_id", "login", "type", "timestamp").iter_rows()
        span = span.with_columns(session_id=pl.Series([self._session(*row) for row in rows], dtype=pl.String))
        oldest = span["timestamp"][-1] - IDLE
        self._visits = {visitor: visit for visitor, visit in self._visits.items() if visit[1] > oldest}
        self._signed_in = {login: seen for login, seen in self._signed_in.items() if seen[1] > oldest}
        return span.filter(pl.col("type").is_not_null())

    def _session(
        self, session: str | None, visitor: str, login: str | None, kind: str | None, time: int
    ) -> str | None:
        """A shop's server knows the user but not the browser, so its events join that user's browsing."""
        if not session and login in self._signed_in and login == login_of(visitor):
            known, last = self._signed_in[login]
            session = known if time - last < IDLE else None
        if not session and kind:
            session = session_of(visitor, time, self._visits)
        elif not session and (visit := self._visits.get(visitor)) and time - visit[1] < IDLE:
            session = session_of(visitor, time, {visitor: visit})  # A page view prolongs no visit.
        if login and session:
            self._signed_in[login] = session, time
        return session
