"""Backing a team's ledger up, and restoring it."""

import sqlite3
from contextlib import closing

from impact_review.review import events


class Backup:
    def __init__(self, team):
        self._team = team
        self._ledger, self._copy = team.settings.home / "ledger.db", team.folder / "backup.db"

    def take(self):
        _copy_database(self._ledger, self._copy)

    def restore(self):
        _copy_database(self._copy, self._ledger)

    async def take_after_starting(self, **changes):
        """Once the pin is delivered, so that a restore does not owe it again."""
        await self._team.start(**changes)
        await self._team.until(lambda review: review.all(events.Delivered))
        self.take()


def _copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
