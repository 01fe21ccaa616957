"""The board's forms. A GET shows one, and only a POST of what was shown acts."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.frontends import new_review
from impact_review.frontends.board.pages import Pages, root_from
from impact_review.frontends.board.review_page import ReviewPage
from impact_review.frontends.flows import Flow, Preview, Sender, Starting, flow_on
from impact_review.review.requests.forms import Answers, Form, MistakesError, filled
from impact_review.review.requests.outcome import Started
from impact_review.review.rules.forms import FORMS
from impact_review.temporal.connection import connect

_LARGEST_FORM = 1_000_000
_NOT_THEIR_FORM = "The board did not give you that form. Check these answers, and send them again."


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
    def sender(self) -> Sender:
        brief = (self.shown or "").partition(" ")[0]
        # The same for a double click or a reload, and another for other answers.
        request_id = f"board-{self.pages.guard.signature(repr(sorted(self.posted.items())))[:32]}"
        return Sender(self.person, "board", request_id, int(brief) if brief else None)

    @property
    def confirms(self) -> str:
        """The fingerprint of the preview, unless they asked for another look."""
        return "" if "again" in self.posted else (self.shown or "").partition(" ")[2]

    def answers(self, form: Form) -> Answers:
        if self.request.method != "POST":
            return form.initial
        return filled({each.name: self._answer(each.name) for each in form.questions})

    async def html(self, name: str, status: int, **values: Any) -> Response:
        return await asyncio.to_thread(self.pages.html, self.request, name, status, **values)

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
        flow = flow_on(self.pages.records, page.review, action, visit.sender)
        refused = 409 if page.menu(visit.person).is_open_to_them(action) else 403
        if request.method != "POST" and (why := flow.why_not()):
            label = FORMS[action].label
            return await visit.html("unavailable", refused, page=page, label=label, why=why)
        return await self._step(visit, flow, page, refused)

    async def new_review(self, request: Request) -> Response:
        visit = await self._visit(request)
        return await self._step(visit, Starting(self.pages.records, visit.sender), None, 400)

    async def _step(
        self, visit: _Visit, flow: Flow, page: ReviewPage | None, refused: int
    ) -> Response:
        """`refused` is the status for a request that the rules turn down."""
        form = await asyncio.to_thread(lambda: self.suggestions.add_to(flow.form))
        show = partial(self._show, visit, form, page)
        if visit.request.method != "POST":
            return await show(200)
        if visit.shown is None:
            return await show(403, {"": _NOT_THEIR_FORM})
        try:
            result = await flow.submit(visit.answers(form), visit.confirms, self._reviews)
        except ImpactReviewError as error:
            status = 400 if isinstance(error, MistakesError) else refused
            return await show(status, flow.mistakes_in(error))
        if isinstance(result, Preview):
            return await show(200, preview=result)
        if result.status == "queued":
            return await visit.html("notice", 202, notice=result.message)
        done = "start" if isinstance(result, Started) else visit.sender.request_id
        return RedirectResponse(f"{root_from(visit.request)}reviews/{result.id}?done={done}", 303)

    async def _show(
        self,
        visit: _Visit,
        form: Form,
        page: ReviewPage | None,
        status: int,
        mistakes: dict[str, str] | None = None,
        preview: Preview | None = None,
    ) -> Response:
        # Before the first brief, the pin is what a person has read.
        brief = (page.review.current_brief or page.review.pin).sequence if page else ""
        return await visit.html(
            "form",
            status,
            form=form,
            page=page,
            answers=visit.answers(form),
            mistakes=mistakes or {},
            confirming=preview,
            preview=preview.sections if preview else (),
            submit=preview.confirm if preview else form.submit,
            ticket=visit.ticket(f"{brief} {preview.fingerprint if preview else ''}"),
        )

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
        # For a page that has to say why there is no form to put it back in.
        request.state.typed = [it for name, its in posted.items() if name != "ticket" for it in its]
        return _Visit(self.pages, request, person, posted)

    @asynccontextmanager
    async def _reviews(self) -> AsyncIterator[Reviews]:
        """Connected for one action, so that the pages still work while Temporal is down."""
        settings = self.pages.records.settings
        async with connect(settings) as client:
            yield Reviews(client, settings, via="board")
