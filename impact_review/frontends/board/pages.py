"""The pages that only read."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.frontends.board import front, phrases
from impact_review.frontends.board.guard import Guard
from impact_review.frontends.board.review_page import ReviewPage, chart_png
from impact_review.ledger.totals import totals
from impact_review.review.reports.summarising import summarise
from impact_review.review_files.writing import review_file
from impact_review.templates.engine import Templates
from impact_review.text.parsing import parse_date, tidy

_MOST_IN_A_REPORT = 1000


@dataclass(frozen=True)
class Pages:
    records: Records
    templates: Templates
    guard: Guard
    rehearsals: bool

    def front(self, request: Request) -> Response:
        keys = ("q", "show", "page", "person", "tag", "counted")
        text, filter, page, person, tag, counted = (_given(request, key) for key in keys)
        if filter and filter not in front.HEADINGS:
            raise HTTPException(400, f"`show` must be one of {', '.join(front.HEADINGS)}.")
        if page and not re.fullmatch("[1-9][0-9]{0,5}", page):
            raise HTTPException(400, "`page` must be a whole number from 1 to 999999.")
        database = self.records.database
        asked = front.Asked(
            filter, self.rehearsals, person, tag, bool(counted), text, int(page or 1)
        )
        return self.html(
            request,
            "front",
            asked=asked,
            sections=front.sections(database, asked),
            glance=front.glance(database, self.rehearsals) if asked.is_overview else None,
            filters=front.MENU | ({filter: front.HEADINGS[filter]} if filter else {}),
        )

    def totals(self, request: Request) -> Response:
        found = totals(self.records.database, rehearsals=self.rehearsals)
        return self.html(request, "totals", totals=found)

    def report(self, request: Request) -> Response:
        start, end = (_day(request, key) for key in ("from", "to"))
        tag, most = _given(request, "tag"), _MOST_IN_A_REPORT
        today = datetime.now(ZoneInfo(self.records.settings.timezone)).date()
        quarters = {"This quarter": _quarter(today), "Last quarter": _quarter(today, ago=1)}
        if not request.query_params:
            start, end = quarters["Last quarter"][0], today
        chosen: dict[str, Any] = {"start": start, "end": end, "tag": tag, "quarters": quarters}
        try:
            report = self.records.report(start, end, tag, rehearsals=self.rehearsals, most=most)
        except LedgerError:
            raise
        except ImpactReviewError as error:
            return self.html(request, "report", 400, report=None, problem=str(error), **chosen)
        if _given(request, "format") == "csv":
            # Without the mark, Excel reads UTF-8 as another encoding.
            return _download("report.csv", "text/csv", f"\ufeff{report.as_csv()}")
        return self.html(request, "report", report=report, **chosen)

    def review(self, request: Request) -> Response:
        page, given = self.page_of(request), dict(request.query_params)
        if not page.is_news(given.get("done"), self.guard.person(request)):
            given.pop("done", None)
        return self.html(request, "review", page=page, given=given)

    def file(self, request: Request) -> Response:
        review = self.page_of(request).review
        if review.debrief:
            raise HTTPException(404, "A debrief has no review file.")
        text = review_file(review, self.records.settings)
        return _download(f"{review.id}.yaml", "application/yaml", text)

    def chart(self, request: Request) -> Response:
        brief, metric = request.path_params["brief"], request.path_params["metric"]
        if png := chart_png(self.records.ledger, self.page_of(request).review, brief, metric):
            return Response(png, media_type="image/png")
        raise HTTPException(404, "This review has no such chart. Its page shows those it has.")

    def style(self, request: Request) -> Response:
        return Response(self.templates.render("html/style.css.j2"), media_type="text/css")

    def problem(self, request: Request, error: Exception) -> Response:
        known = error if isinstance(error, HTTPException) else HTTPException(503, str(error))
        typed = getattr(request.state, "typed", [])
        return self.html(request, "problem", known.status_code, problem=known, typed=typed)

    def page_of(self, request: Request) -> ReviewPage:
        try:
            review = self.records.linked(request.path_params["id"])
        except LedgerError:
            raise
        except ImpactReviewError as error:
            raise HTTPException(404, str(error)) from None
        summary, admins = summarise(review, datetime.now(UTC)), self.records.settings.admins
        has_forms = self.guard.person(request) is not None
        return ReviewPage(self.records.ledger, review, summary, self.rehearsals, admins, has_forms)

    def html(self, request: Request, name: str, status: int = 200, **values: Any) -> Response:
        shared = {
            "root": root_from(request),
            "here": name,
            "given": request.query_params,
            "person": self.guard.person(request),
            "rehearsals": self.rehearsals,
            "say": phrases,
        }
        return HTMLResponse(
            self.templates.render(f"html/{name}.html.j2", **shared | values), status
        )


def root_from(request: Request) -> str:
    """Links are relative, so that a proxy can serve the board under any path."""
    return "../" * (request.scope["path"].count("/") - 1) or "./"


def _given(request: Request, key: str) -> str:
    return tidy(request.query_params.get(key, ""))


def _day(request: Request, key: str) -> date | None:
    try:
        return parse_date(text) if (text := _given(request, key)) else None
    except ValueError as error:
        raise HTTPException(400, f"`{key}`: {error}") from None


def _quarter(today: date, ago: int = 0) -> tuple[date, date]:
    """Its first and last days."""
    first = today.replace(month=today.month - (today.month - 1) % 3, day=1)
    first -= relativedelta(months=3 * ago)
    return first, first + relativedelta(months=3, days=-1)


def _download(name: str, kind: str, text: str) -> Response:
    return Response(text, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)
