"""SQL to start from, for the metrics that teams most often want."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Starter:
    name: str
    title: str
    kind: str
    hypothesis: str
    goal: str
    guardrail: str
    unit: str | None = None
    matures_after: int = 0


STARTERS = {
    starter.name: starter
    for starter in (
        Starter(
            name="activation",
            title="Activated in first week",
            kind="share",
            hypothesis="More new users activate in their first week.",
            goal="{rise: 5pp}",
            guardrail="{falls_at_most: 2pp}",
            matures_after=6,
        ),
        Starter(
            name="retention",
            title="Active in second week",
            kind="share",
            hypothesis="More new users come back in their second week.",
            goal="{rise: 5pp}",
            guardrail="{falls_at_most: 2pp}",
            matures_after=13,
        ),
        Starter(
            name="revenue",
            title="First-week revenue per user",
            kind="mean",
            hypothesis="New users spend more in their first week.",
            goal="{rise: 10%}",
            guardrail="{falls_at_most: 5%}",
            unit="$",
            matures_after=6,
        ),
        Starter(
            name="tickets",
            title="Support tickets",
            kind="count",
            hypothesis="Fewer people need to contact support.",
            goal="{fall: 20%}",
            guardrail="{rises_at_most: 25%}",
        ),
        Starter(
            name="latency",
            title="p95 latency",
            kind="level",
            hypothesis="The slowest requests get faster.",
            goal="{fall: 20%}",
            guardrail="{rises_at_most: 10%}",
            unit="ms",
        ),
    )
}


def starter_sql(name: str, database: str) -> str:
    return (Path(__file__).parent / database / f"{name}.sql").read_text(encoding="utf-8")
