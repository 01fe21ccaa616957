"""The raw tables of Larder, a made-up grocery app, and the launches that are planted in them.

A launch only moves the thresholds that random draws are compared with, or scales a draw. So the
same seed without one launch is the same company, less exactly what that launch did.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Launch:
    day: date
    # What it multiplies, and by how much. A launch with none does nothing.
    levers: Mapping[str, float] = field(default_factory=dict)
    country: str | None = None
    # Of a test. The first is the control, and only the last gets the levers.
    variants: tuple[str, ...] = ()


LAUNCHES = {
    "recipe_photos": Launch(date(2025, 2, 11)),
    "image_cache": Launch(date(2025, 3, 5), {"load_time": 0.8}),
    "guided_basket": Launch(date(2025, 3, 18), {"first_order": 1.2}),
    "order_tracking": Launch(date(2025, 4, 9), {"tickets": 0.75}),
    "delivery_meter": Launch(date(2025, 4, 23), {"basket": 1.04}),
    "one_tap_pay": Launch(date(2025, 5, 6), {"first_order": 1.15}, variants=("old", "new")),
    "new_logo": Launch(date(2025, 5, 14)),
    "new_greeting": Launch(date(2025, 6, 10)),
    "shopping_list": Launch(date(2025, 6, 25), {"list_use": 3}),
    "menu_quiz": Launch(date(2025, 7, 15), {"menu": 1.25}, variants=("a", "b", "c")),
    "reminders": Launch(date(2025, 7, 23), {"visits": 1.03}),
    "bank_payments": Launch(date(2025, 8, 12), {"first_order": 1.3}, country="NL"),
    "green_button": Launch(date(2025, 8, 27), variants=("grey", "green")),
    "chat_bot": Launch(date(2025, 9, 9), {"tickets": 1.25, "reorder": 0.9}),
    "gift_cards": Launch(date(2025, 10, 1)),
    "phone_check": Launch(date(2025, 10, 14), {"coupon_sign_ups": 0.15}),
}

_FIRST_DAY, _DAYS, _DAYS_OF_A_TEST = date(2024, 4, 29), 580, 30  # From a Monday.
# What happens to the company without being a launch: the first day, how many, and the multiple.
_PRESS_STORY = (date(2025, 1, 21), 2, 4.0)
_OUTAGE = (date(2025, 3, 27), 1, 5.0)
_VIDEO_CAMPAIGN = (date(2025, 6, 10), 35, 5.0)

_CHANNELS = pd.DataFrame(
    {"sign_ups": [80, 35, 25, 40], "first_order": [0.36, 0.47, 0.14, 0.09]},
    index=["search", "friends", "video", "coupons"],
)
_PLATFORMS = pd.DataFrame(
    {"share": [0.4, 0.35, 0.25], "load_ms": [420, 560, 700]}, index=["ios", "android", "web"]
)
_COUNTRIES = pd.DataFrame(
    {"share": [0.28, 0.22, 0.18, 0.14, 0.1, 0.08], "basket": [52, 48, 55, 41, 39, 58]},
    index=["DE", "FR", "NL", "ES", "IT", "SE"],
)
_WEEK = np.array([1.05, 0.95, 0.9, 0.95, 0.85, 1.0, 1.3])


def build(path: Path, seed: int) -> None:
    """Writes the tables to a DuckDB file."""
    with duckdb.connect(path) as database:
        for name, table in tables(seed).items():
            database.from_df(table).create(name)


def tables(seed: int, without: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    return _Larder(seed, without).tables()


class _Larder:
    """`who` is an array of users' ids, and `when` of days since the first, with their fractions."""

    def __init__(self, seed: int, without: Collection[str]) -> None:
        self.random = random = np.random.default_rng(seed)
        self.launches = {name: it for name, it in LAUNCHES.items() if name not in without}
        days = np.arange(_DAYS)
        usual = 1.0007**days * _WEEK[days % 7] * _during(_PRESS_STORY, days)
        expected = np.outer(usual * self.noise(days, 0.08), _CHANNELS.sign_ups)
        expected[:, _CHANNELS.index.get_loc("video")] *= _during(_VIDEO_CAMPAIGN, days)
        cells = np.repeat(np.arange(expected.size), random.poisson(expected).ravel())
        day, self.channel = np.divmod(cells, len(_CHANNELS))
        self.everyone = np.arange(count := len(day))
        self.joined = day + random.random(count)
        self.platform = random.choice(len(_PLATFORMS), count, p=_PLATFORMS.share)
        self.country = random.choice(len(_COUNTRIES), count, p=_COUNTRIES.share)
        self.variant = {name: self.assign(it) for name, it in LAUNCHES.items() if it.variants}
        let_in = self.happens(self.lift("coupon_sign_ups", self.everyone, self.joined))
        self.admitted = let_in | (self.channel != _CHANNELS.index.get_loc("coupons"))

    def tables(self) -> dict[str, pd.DataFrame]:
        random, everyone, joined = self.random, self.everyone, self.joined
        intent = _CHANNELS.first_order.to_numpy()[self.channel]
        customer = self.happens(intent * self.swing("first_order", everyone, joined, 0.04))
        saves_menu = self.happens((0.15 + intent / 2) * self.swing("menu", everyone, joined, 0.03))
        soon = joined + random.exponential(1.2, len(joined))

        # Each user's chances to come back, of which a customer takes many more.
        who = np.repeat(everyone, random.negative_binomial(2, 0.1, len(everyone)))
        when = soon[who] + random.exponential(55, len(who))
        who, when = who[when < _DAYS], when[when < _DAYS]
        habit = np.where(customer[who], 0.55, 0.06) * _WEEK[when.astype(int) % 7]
        visits = self.happens(habit * self.swing("visits", who, when, 0.03))
        # Nobody can use the list before its launch, when `lift` is still 1.
        uses_list = visits & self.happens(0.04 * (self.lift("list_use", who, when) - 1))
        reorders = self.happens(0.4 * self.swing("reorder", who, when, 0.03))
        load_ms = _PLATFORMS.load_ms.to_numpy()[self.platform[who]] * _during(_OUTAGE, when)
        load_ms *= random.lognormal(0, 0.5, len(who)) * self.swing("load_time", who, when, 0.04)

        buyer, bought = np.concatenate([everyone, who]), np.concatenate([soon, when])
        orders = np.concatenate([customer, customer[who] & visits & reorders])
        amount = _COUNTRIES.basket.to_numpy()[self.country[buyer]]
        amount = amount * random.gamma(5, 0.2, len(buyer))
        amount *= self.swing("basket", buyer, bought, 0.015)
        trouble = 0.09 * _during(_OUTAGE, bought) * self.swing("tickets", buyer, bought, 0.08)
        complains = orders & self.happens(trouble)

        events = {
            "visit": self.rows(who, when, visits),
            "list_used": self.rows(who, when, uses_list),
            "menu_saved": self.rows(everyone, soon, saves_menu),
        }
        return {
            "users": self.users(),
            "events": _stacked("event", events),
            "payments": self.rows(buyer, bought, orders, amount=amount.round(2)),
            "tickets": self.rows(buyer, bought, complains),
            "page_loads": self.rows(who, when, visits, ms=load_ms.round()),
            "flag_exposures": _stacked("flag", {it: self.exposures(it) for it in self.variant}),
        }

    def users(self) -> pd.DataFrame:
        return self.rows(
            self.everyone,
            self.joined,
            self.admitted,
            channel=pd.Categorical.from_codes(self.channel, _CHANNELS.index),
            platform=pd.Categorical.from_codes(self.platform, _PLATFORMS.index),
            country=pd.Categorical.from_codes(self.country, _COUNTRIES.index),
        )

    def exposures(self, test: str) -> pd.DataFrame:
        variant = pd.Categorical.from_codes(self.variant[test], LAUNCHES[test].variants)
        return self.rows(self.everyone, self.joined, variant.notna(), variant=variant)

    def assign(self, test: Launch) -> Array:
        """Each user's variant, or -1 for those who did not sign up while the test ran."""
        drawn = self.random.integers(len(test.variants), size=len(self.joined))
        return np.where(_within(test.day, _DAYS_OF_A_TEST, self.joined), drawn, -1)

    def rows(self, who: Array, when: Array, happened: Array, **columns: Any) -> pd.DataFrame:
        kept = np.flatnonzero(happened & self.admitted[who] & (when < _DAYS))
        at = np.datetime64(_FIRST_DAY) + (when[kept] * 86400).astype("timedelta64[s]")
        rest = {name: values[kept] for name, values in columns.items()}
        return pd.DataFrame({"user_id": who[kept], "ts": at, **rest})

    def happens(self, chance: Array) -> Array:
        return self.random.random(len(chance)) < chance

    def swing(self, lever: str, who: Array, when: Array, size: float) -> Array:
        return self.lift(lever, who, when) * self.noise(when, size)

    def lift(self, lever: str, who: Array, when: Array) -> Array:
        lift = np.ones(len(who))
        for name, launch in self.launches.items():
            if lever in launch.levers:
                reached = _within(launch.day, _DAYS, when)
                if launch.country:
                    reached &= self.country[who] == _COUNTRIES.index.get_loc(launch.country)
                if launch.variants:
                    reached &= self.variant[name][who] == len(launch.variants) - 1
                lift[reached] *= launch.levers[lever]
        return lift

    def noise(self, when: Array, size: float) -> Array:
        """A jolt for each day, and a wander of the same size that halves in two weeks."""
        fading = 0.5 ** (np.arange(100) / 14)
        shocks = self.random.normal(0, size, _DAYS + len(fading) - 1)
        wander = np.convolve(shocks, fading / np.linalg.norm(fading), "valid")
        by_day = np.exp(wander + self.random.normal(0, size, _DAYS))
        return by_day.take(when.astype(int), mode="clip")


def _within(first: date, days: int, when: Array) -> Array:
    start = (first - _FIRST_DAY).days
    return (when >= start) & (when < start + days)


def _during(episode: tuple[date, int, float], when: Array) -> Array:
    first, days, multiple = episode
    return np.where(_within(first, days, when), multiple, 1)


def _stacked(column: str, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(parts, names=[column]).reset_index(column)
    return stacked.astype({column: "category"}).reset_index(drop=True)
