"""Keeps a Socket Mode connection open for as long as the worker runs."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from temporalio.client import Client

from impact_review.client.reviews import Reviews
from impact_review.delivery.slack.faults import WEBSOCKET_REFUSED, connection_fault
from impact_review.delivery.slack.forms import MORE, UNFOLD
from impact_review.delivery.slack.workspace import Workspace
from impact_review.frontends.slack.context import SlackServices
from impact_review.frontends.slack.forms import Forms
from impact_review.frontends.slack.modal import NEW_REVIEW
from impact_review.frontends.slack.slash import SlashCommand
from impact_review.review.rules.forms import FORMS
from impact_review.settings import Settings

log = logging.getLogger("impact_review")

_THREADS = 32
_SECONDS_BETWEEN_LOOKS = 15
_LONGEST_PAUSE_SECONDS = 300


@asynccontextmanager
async def listening(client: Client, settings: Settings) -> AsyncIterator["Connection"]:
    """Does nothing without both tokens. A fault in Slack never stops the worker."""
    slack = Workspace.of(settings)
    if not (slack and settings.slack_app_token):
        yield Connection()
        return
    context = SlackServices(settings, slack, Reviews(client, settings, via="slack"))
    token = settings.slack_app_token.get_secret_value().strip()
    handler = SocketModeHandler(_app(context), token, web_client=slack.client, concurrency=_THREADS)
    connection = Connection()
    connecting = asyncio.create_task(connection.keep_open(handler))
    try:
        yield connection
    finally:
        connecting.cancel()
        await asyncio.to_thread(handler.close)
        await context.finish()


def _app(context: SlackServices) -> App:
    # Bolt's own authorization calls Slack, inside the three seconds allowed for an answer.
    known = AuthorizeResult(enterprise_id=None, team_id=None, bot_token=context.slack.client.token)
    app = App(
        client=context.slack.client,
        authorize=lambda: known,
        request_verification_enabled=False,
        listener_executor=ThreadPoolExecutor(_THREADS, thread_name_prefix="impact-review-slack"),
        logger=_bolt_log(),
    )
    forms, any_form = Forms(context), re.compile(f"^({'|'.join([*FORMS, MORE, NEW_REVIEW])})$")
    app.action(any_form)(forms.click)
    app.action(UNFOLD)(forms.unfold)
    app.view(any_form)(forms.submit)
    app.command(re.compile(".*"))(SlashCommand(context).run)
    return app


def _bolt_log() -> logging.Logger:
    """At debug level Bolt logs whole requests, and it warns of a set-up that is intended here."""
    bolt_log = logging.getLogger("impact_review.bolt")
    bolt_log.setLevel(logging.ERROR)
    return bolt_log


class Connection:
    def __init__(self) -> None:
        self._fault: str | None = None

    def fault(self) -> str | None:
        return self._fault

    async def keep_open(self, handler: SocketModeHandler) -> None:
        """Once it has been up, Bolt reconnects by itself, and this only reports."""
        pause = 1
        while fault := await asyncio.to_thread(connection_fault, handler.client):
            self._report(fault)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        log.info("Listening for Slack's buttons and /impact.")
        self._fault, was_open = None, True
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            # Slack closes it every few hours, so one look that finds it closed means nothing.
            is_open = handler.client.is_connected()
            self._report(None if is_open or was_open else WEBSOCKET_REFUSED)
            was_open = is_open

    def _report(self, fault: str | None) -> None:
        if fault != self._fault:
            log.warning(
                f"Slack's buttons are not connected. {fault}"
                if fault
                else "Slack's buttons are back."
            )
        self._fault = fault
