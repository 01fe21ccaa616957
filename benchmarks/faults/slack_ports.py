"""The Slack stand-in with a port for each worker, so that it can tell which one is posting."""

from collections.abc import Callable

from aiohttp import web

from tests.support.slack.server import Server
from tests.support.slack.socket_mode import Sockets
from tests.support.slack.state import State


class SlackPorts(Server):
    def __init__(self, slack: State) -> None:
        super().__init__(slack, Sockets(slack))
        # Called once, with the poster's port, after a message is stored and before the reply.
        self.after_next_post: Callable[[int], None] | None = None

    def open(self) -> int:
        self.run(self._add_site())
        return self._runner.addresses[-1][1]

    async def _add_site(self) -> None:
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()

    async def _answer(self, request, method, args, perform, refused_status=400):
        def perform_and_tell():
            reply = perform()
            if method == "chat.postMessage" and (tell := self.after_next_post):
                self.after_next_post = None
                tell(request.url.port)
            return reply

        return await super()._answer(request, method, args, perform_and_tell, refused_status)
