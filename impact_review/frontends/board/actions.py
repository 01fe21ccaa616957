"""The board's forms. A GET shows one, and only a POST of what was shown acts."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.frontends import new_review
from impact_review.frontends.board.pages import Pages, root_from
from impact_review.review import events
from impact_review.review.requests.forms import Answers, Form, MistakesError
from impact_review.review.rules.commands import FORMS, RULES
from impact_review.review.rules.judge import judge, with_admins
from impact_review.review.state import Review
from impact_review.temporal.connection import connect

_LARGEST_FORM = 1_000_000


@dataclass(frozen=True)
class _Visit:
    """One person's request for a form, or their answers to it."""

    pages: Pages
    request: Request
    person: str
    posted: dict[str, list[str]]

    def ticket(self, shown: str) -> str:
        """The CSRF token. It also says what the page showed, where nobody can alter it."""
        nonce = secrets.token_hex(8)
        return f"{self._signature(nonce, shown)} {nonce} {shown}"

    @property
    def shown(self) -> str | None:
        """None if this board did not give this person this form."""
        parts = self._answer("ticket").split(" ", 2)
        if len(parts) != 3:
            return None
        signature, nonce, shown = parts
        genuine = hmac.compare_digest(signature.encode(), self._signature(nonce, shown).encode())
        return shown if genuine else None

    @property
    def request_id(self) -> str:
        """The same for a double click or a reload, and another for other answers."""
        return f"board-{self.pages.guard.signature(repr(sorted(self.posted.items())))[:32]}"

    def answers(self, form: Form) -> Answers:
        given = {each.name: self._answer(each.name) for each in form.questions}
        return {name: answer for name, answer in given.items() if answer.strip()}

    async def page(self, form: Form, shown: str, status: int = 200, **values: Any) -> Response:
        values = {"mistakes": {}, "page": None, "preview": (), "submit": "Record"} | values
        values |= {"form": form, "answers": self.answers(form), "ticket": self.ticket(shown)}
        return await asyncio.to_thread(self.pages.html, self.request, "form", status, **values)

    async def notice(self, text: str) -> Response:
        return await asyncio.to_thread(self.pages.html, self.request, "notice", 202, notice=text)

    def done(self, review_id: str, request_id: str) -> Response:
        page = f"{root_from(self.request)}reviews/{review_id}?done={request_id}"
        return RedirectResponse(page, 303)

    def _answer(self, name: str) -> str:
        return ", ".join(self.posted.get(name, ()))

    def _signature(self, nonce: str, shown: str) -> str:
        return self.pages.guard.signature(self.person, self.request.scope["path"], nonce, shown)


@dataclass(frozen=True)
class Actions:
    pages: Pages
    suggestions: new_review.Suggestions

    @classmethod
    def of(cls, pages: Pages) -> "Actions":
        return cls(pages, new_review.Suggestions(pages.records.settings))

    async def on_a_review(self, request: Request) -> Response:
        visit, action = await self._visit(request), request.path_params["action"]
        if action not in FORMS:
            raise HTTPException(404, "A review has no such form. Its page shows those it has.")
        page = await asyncio.to_thread(self.pages.page_of, request)
        review = page.review
        form = FORMS[action].offering("metric", {it.name: it.label for it in review.plan.manual})
        # Before the first brief, the pin is what a person has read.
        latest = str((review.current_brief or review.pin).sequence)
        if request.method != "POST":
            return await visit.page(form, latest, page=page)
        try:
            return await self._act(visit, form, review)
        except MistakesError as error:
            status, mistakes = 400, error.mistakes
        except ImpactReviewError as error:
            status = (
                409 if RULES[form.signal].is_open_to(visit.person, review, page.admins) else 403
            )
            mistakes = {"": str(error)}
        return await visit.page(form, latest, status, page=page, mistakes=mistakes)

    async def _act(self, visit: _Visit, form: Form, review: Review) -> Response:
        answers, request_id = visit.answers(form), visit.request_id
        if any(each.request_id == request_id for each in review.all(events.Command)):
            return visit.done(review.id, request_id)
        brief = int(visit.shown or 0) if form.about_a_brief else None
        actor: dict[str, Any] = {"by": visit.person, "brief": brief}
        # The worker has the last word. Asking here first keeps a refusal out of the ledger.
        admins = self.pages.records.settings.admins
        command = with_admins(form.command(answers, **actor), review, admins)
        if isinstance(judged := judge(review, command), events.Refused):
            raise ImpactReviewError(judged.why)
        async with self._reviews() as reviews:
            outcome = await reviews.act(
                review.id, form.signal, form.fixed | answers, request_id=request_id, **actor
            )
        if outcome.status == "refused":
            raise ImpactReviewError(outcome.message)
        if outcome.status == "queued":
            return await visit.notice(outcome.message)
        return visit.done(review.id, request_id)

    async def new_review(self, request: Request) -> Response:
        visit, records = await self._visit(request), self.pages.records
        form = await asyncio.to_thread(new_review.form, records.settings)
        form = await asyncio.to_thread(self.suggestions.add_to, form)
        if request.method != "POST":
            return await visit.page(form, "", submit="Check it")
        try:
            draft = await asyncio.to_thread(
                new_review.draft, records, visit.answers(form), visit.person, visit.shown or ""
            )
            if not draft.was_shown:
                preview = await asyncio.to_thread(draft.preview, records)
                return await visit.page(form, draft.fingerprint, preview=preview, submit="Pin it")
            async with self._reviews() as reviews:
                started = await draft.start(reviews)
        except ImpactReviewError as error:
            return await visit.page(
                form, "", 400, mistakes=MistakesError.of(error), submit="Check it"
            )
        if started.status == "queued":
            return await visit.notice(started.message)
        return visit.done(started.id, "start")

    async def _visit(self, request: Request) -> _Visit:
        if (person := self.pages.guard.person(request)) is None:
            raise HTTPException(
                403,
                f"The request does not name one person in {self.pages.guard.user_header}. "
                "Open the board through the sign-in proxy.",
            )
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_FORM:
                raise HTTPException(413, "The form is over 1 MB. Go back and shorten it.")
        posted = parse_qs(body.decode(errors="replace")) if request.method == "POST" else {}
        visit = _Visit(self.pages, request, person, posted)
        if request.method == "POST" and visit.shown is None:
            raise HTTPException(403, "The board did not give you this form. Open it again.")
        return visit

    @asynccontextmanager
    async def _reviews(self) -> AsyncIterator[Reviews]:
        """Connected for one action, so that the pages still work while Temporal is down."""
        settings = self.pages.records.settings
        async with connect(settings) as client:
            yield Reviews(client, settings, via="board")
