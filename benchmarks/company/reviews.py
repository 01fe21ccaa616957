"""Larder's metrics, and the reviews that its product owners write."""

from dataclasses import dataclass
from typing import Any, Literal

from benchmarks.company.larder import LAUNCHES, Launch
from impact_review import Plan

DAY = 30

_IN_RANGE = "ts >= :start AND ts < :end"
_NEW_USERS = """
    SELECT u.ts::date AS day, {group}, count(*) AS denominator, count(*) FILTER (EXISTS (
      FROM {done} AND user_id = u.user_id AND ts < u.ts + INTERVAL 5 DAY)) AS numerator
    FROM users u {join} WHERE u.ts >= :start AND u.ts < :end GROUP BY ALL"""

# `levers` are those of larder.py that move the metric. `done` is what `_NEW_USERS` looks for.
_METRICS: dict[str, dict[str, Any]] = {
    "first_order": {
        "levers": {"first_order", "coupon_sign_ups"},
        "kind": "share",
        "matures_after": 5,
        "done": "payments WHERE amount > 0",
    },
    "saved_a_menu": {
        "levers": {"menu", "coupon_sign_ups"},
        "kind": "share",
        "matures_after": 5,
        "done": "events WHERE event = 'menu_saved'",
    },
    "orders": {
        "levers": {"first_order", "visits", "reorder", "coupon_sign_ups"},
        "kind": "count",
        "sql": f"""
            SELECT ts::date AS day, count(*) AS value FROM payments WHERE {_IN_RANGE} GROUP BY 1""",
    },
    "daily_users": {
        "levers": {"first_order", "visits", "coupon_sign_ups"},
        "kind": "level",
        "sql": f"""
            SELECT ts::date AS day, count(DISTINCT user_id) AS value
            FROM events WHERE event = 'visit' AND {_IN_RANGE} GROUP BY 1""",
    },
    "basket": {
        "levers": {"basket"},
        "kind": "mean",
        "unit": "€",
        "sql": f"""
            SELECT ts::date AS day, country AS segment,
                   sum(amount) AS numerator, count(*) AS denominator
            FROM payments JOIN (SELECT user_id, country FROM users) USING (user_id)
            WHERE {_IN_RANGE} GROUP BY ALL""",
    },
    "tickets_per_order": {
        "levers": {"tickets"},
        "kind": "share",
        "sql": f"""
            SELECT ts::date AS day, count(tickets.user_id) AS numerator, count(*) AS denominator
            FROM payments LEFT JOIN tickets USING (user_id, ts) WHERE {_IN_RANGE} GROUP BY 1""",
    },
    "p90_load_time": {
        "levers": {"load_time"},
        "kind": "level",
        "unit": "ms",
        "sql": f"""
            SELECT ts::date AS day, quantile_cont(ms, 0.9) AS value
            FROM page_loads WHERE {_IN_RANGE} GROUP BY 1""",
    },
    "list_use": {
        "levers": {"list_use"},
        "kind": "share",
        "sql": f"""
            SELECT ts::date AS day, count(*) FILTER (event = 'list_used') AS numerator,
                   count(*) FILTER (event = 'visit') AS denominator
            FROM events WHERE {_IN_RANGE} GROUP BY 1""",
    },
}


@dataclass(frozen=True)
class Review:
    launched: str
    metric: str
    # "mix" changes who is counted, and nothing that any one of them does.
    planted: Literal["real", "none", "mix", "new"]
    expect: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.launched}: {self.metric}"

    @property
    def launch(self) -> Launch:
        return LAUNCHES[self.launched]

    @property
    def plan(self) -> Plan:
        metric = _METRICS[self.metric] | {"name": self.metric, "expect": self.expect}
        levers = metric.pop("levers")
        others = (each for each in LAUNCHES.values() if each is not self.launch)
        metric["known_changes"] = [each.day for each in others if levers & each.levers.keys()]
        if done := metric.pop("done", None):
            metric |= self._about_new_users(done)
        return Plan.model_validate(
            {
                "id": "larder",
                "title": self.name,
                "hypothesis": "The metric improves.",
                "owner": "product@example.com",
                "timezone": "UTC",
                "launch": self.launch.day,
                "checkpoints": [DAY],
                "metrics": [metric],
            }
        )

    def _about_new_users(self, done: str) -> dict[str, Any]:
        """The SQL and the design: by variant, by country or by channel, to suit the launch."""
        if variants := self.launch.variants:
            join = f"JOIN flag_exposures f ON f.user_id = u.user_id AND flag = '{self.launched}'"
            control = {"variant": variants[0], "treated": variants[1:], "randomized": True}
            return {
                "sql": _NEW_USERS.format(group="variant", done=done, join=join),
                "control": control | {"share": f"{1 / len(variants):.2%}"},
            }
        if country := self.launch.country:
            sql = _NEW_USERS.format(group="country AS segment", done=done, join="")
            return {"sql": sql, "launched_in": country}
        return {"sql": _NEW_USERS.format(group="channel AS segment", done=done, join="")}


REVIEWS = (
    Review("image_cache", "p90_load_time", "real", {"fall": "30%"}),
    Review("guided_basket", "first_order", "real", {"rise": "8pp"}),
    Review("guided_basket", "orders", "real", {"rise": "20%"}),
    Review("order_tracking", "tickets_per_order", "real", {"fall": "20% relative"}),
    Review("delivery_meter", "basket", "real", {"rise": "8%"}),
    Review("one_tap_pay", "first_order", "real", {"rise": "3pp"}),
    Review("menu_quiz", "saved_a_menu", "real", {"rise": "5pp"}),
    Review("reminders", "daily_users", "real", {"rise": "10%"}),
    Review("bank_payments", "first_order", "real", {"rise": "6pp"}),
    Review("chat_bot", "tickets_per_order", "real", {"fall": "20% relative"}),
    Review("chat_bot", "orders", "real", {"rise": "5%"}),
    Review("shopping_list", "list_use", "new", {"from": "0%", "to": "15%"}),
    Review("recipe_photos", "first_order", "none", {"rise": "3pp"}),
    Review("recipe_photos", "daily_users", "none", {"rise": "5%"}),
    Review("recipe_photos", "basket", "none", {"rise": "5%"}),
    Review("new_logo", "orders", "none", {"rise": "5%"}),
    Review("new_logo", "tickets_per_order", "none", {"fall": "10% relative"}),
    Review("new_logo", "p90_load_time", "none", {"fall": "10%"}),
    Review("new_greeting", "first_order", "none", {"rise": "3pp"}),
    Review("new_greeting", "saved_a_menu", "none", {"rise": "5pp"}),
    Review("green_button", "saved_a_menu", "none", {"rise": "3pp"}),
    Review("gift_cards", "basket", "none", {"rise": "5%"}),
    Review("gift_cards", "p90_load_time", "none", {"fall": "10%"}),
    Review("phone_check", "first_order", "mix", {"rise": "4pp"}),
    Review("phone_check", "saved_a_menu", "mix", {"rise": "3pp"}),
)
