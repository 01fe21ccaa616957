"""Synthetic exports in the shapes that people download, each with a rise planted at the launch."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from openpyxl import Workbook

TODAY = datetime.now(UTC).date()
LAUNCH = TODAY - timedelta(days=40)
DAYS = [LAUNCH + timedelta(days=each) for each in range(-120, 39)]


def planted(usual):
    """By day, a fifth higher from the launch."""
    chance = random.Random(usual)
    return {
        day: round(usual * (1.2 if day >= LAUNCH else 1) * chance.uniform(0.97, 1.03))
        for day in DAYS
    }


def save(name, lines):
    Path("data").mkdir(exist_ok=True)
    Path("data", name).write_text("\n".join(lines) + "\n")


def analytics_report():
    """Returns the sign-ups of each day."""
    signups, rule = planted(1500), "# " + "-" * 40
    title = [rule, "# Reports snapshot", "# Account: Example, Inc.", rule, ""]
    span = ["# All Users", f"# Start date: {DAYS[0]:%Y%m%d}", f"# End date: {DAYS[-1]:%Y%m%d}"]
    rows = [f'{day:%Y%m%d},"{n:,}.00",{40 + n % 7}.5%' for day, n in signups.items()]
    total = f",{sum(signups.values())},43.5%,Grand total"
    second = ["", *span, "Country,Users,Sessions,Views", "Spain,5,6,7"]
    save("signups.csv", [*title, *span, "Date,Signups,Bounce rate", total, *rows, *second])
    return signups


def shop_orders():
    """Returns the paid revenue of each day in UTC, where an evening's order is on the next day."""
    revenue, lines = dict.fromkeys(DAYS, 0), ["Name,Email,Financial Status,Created at,Total,Zip"]
    for day, amount in planted(2400).items():
        evening = day - timedelta(days=1)
        for time, status, total in (
            (f"{evening} 21:30:00 -0500", "paid", amount - 99.5),
            (f"{day} 09:00:00 -0500", "paid", 99.5),
            (f"{day} 10:00:00 -0400", "refunded", 50),
        ):
            postcode = "K1A 0B1" if len(lines) == 9 else "10001"
            order = f"#{1000 + len(lines)},buyer@example.com,{status}"
            lines.append(f'{order},{time},"${total:,.2f}",{postcode}')
            revenue[day] += total if status == "paid" else 0
    save("orders_export_1.csv", lines)
    return revenue


def german_workbook():
    """Returns the orders of each day."""
    orders, book = planted(1500), Workbook()
    book.active.title = "Tageswerte"
    for row in (["Bericht", "Tageswerte"], [], ["Datum", "Bestellungen", "Umsatz", "Quote"]):
        book.active.append(row)
    for day, n in orders.items():
        book.active.append([day, n, f"{n:,}".replace(",", ".") + ",50 €", f"{n % 9},5 %"])
    book.active.append(["Summe", sum(orders.values())])
    book.create_sheet("Notizen").append(["Stand: heute"])
    Path("data").mkdir(exist_ok=True)
    book.save("data/Bericht März.xlsx")
    return orders
