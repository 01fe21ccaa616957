"""A product's raw tables in SQLite, and reviews that measure them with no SQL."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path

import pytest

from impact_review import Settings, load_review, preview
from impact_review.review_files.writing import as_yaml
from tests.support.plans import LAUNCH, OWNER, day, run_sql, write_table

TABLES = """\
users:
  unit: id
  time: created_at
  where: NOT internal
  dimensions: [channel, platform]
  describes_units: true
events:
  unit: user_id
  time: at
  event: name
requests: {time: at}
exposures: {unit: user_id, time: at, flag: flag, variant: variant}
"""
ACTIVATION = {"name": "activation", "measure": {"from": "users", "to": "events.built", "within": 7}}


def at(number, hour=12):
    return str(datetime.combine(day(number), time()) + timedelta(hours=hour))


@dataclass
class Product:
    path: Path
    users: list = field(default_factory=list)
    events: list = field(default_factory=list)
    exposures: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def join(self, number, *, channel="search", platform="web", internal=0):
        self.users.append((len(self.users), at(number, 6), channel, platform, internal))
        return len(self.users) - 1

    def does(self, user, name, number, hour=12, amount=1):
        self.events.append((user, at(number, hour), name, amount))

    def sees(self, user, variant, number, hour=7):
        self.exposures.append((user, at(number, hour), "prompt", variant))

    def save(self):
        columns = ["id", "created_at", "channel", "platform", "internal"]
        write_table(self.path, "users", columns, self.users)
        write_table(self.path, "events", ["user_id", "at", "name", "amount"], self.events)
        write_table(self.path, "exposures", ["user_id", "at", "flag", "variant"], self.exposures)
        write_table(self.path, "requests", ["at", "ms"], self.requests)
        return self

    def loaded_until(self, number):
        run_sql(self.path, "DELETE FROM events WHERE at >= ?", [(at(number + 1, 0),)])

    @property
    def settings(self):
        return Settings(sources={"warehouse": f"sqlite:///{self.path}"})

    def write(self, *metrics, **keys):
        review = {"title": "It", "hypothesis": "More.", "owner": OWNER, "launch": str(LAUNCH)}
        review = {key: it for key, it in (review | keys).items() if it is not None}
        Path("it.yaml").write_text(as_yaml(review | {"metrics": list(metrics)}))
        return Path("it.yaml")

    def plan(self, *metrics, **keys):
        return load_review(self.write(*metrics, **keys), settings=self.settings)

    def brief(self, *metrics, on=30, **keys):
        return preview(self.plan(*metrics, **keys), on, settings=self.settings)


@pytest.fixture
def product(tmp_path):
    """In the file that the driver's worker reads."""
    Path("tables.yaml").write_text(TABLES)
    return Product(tmp_path / "warehouse.db")


def library(**metrics):
    Path("metrics").mkdir(exist_ok=True)
    for name, text in metrics.items():
        Path(f"metrics/{name}.yaml").write_text(text)
