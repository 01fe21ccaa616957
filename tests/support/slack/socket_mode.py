"""Socket Mode: envelopes out, acknowledgements back."""

import asyncio
import contextlib
import uuid

from aiohttp import WSMsgType, web


class Sockets:
    def __init__(self, slack):
        self._slack = slack
        self._awaited_acks = {}
        self.connections = []

    async def serve(self, request):
        if self._slack.refuses_websockets:
            return web.Response(status=403)
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.connections) + 1})
        self.connections.append(socket)
        pings = asyncio.create_task(_keep_pinging(socket))
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    self._acknowledge(frame.json())
        finally:
            pings.cancel()
            if socket in self.connections:
                self.connections.remove(socket)
        return socket

    async def deliver(self, kind, payload):
        """Send one envelope and return its acknowledgement's payload, {} when there is none."""
        if not self.connections:
            raise AssertionError("no app is connected, so Slack would lose this interaction")
        envelope_id, deadline = str(uuid.uuid4()), self._slack.ack_deadline
        ack = self._awaited_acks[envelope_id] = asyncio.get_running_loop().create_future()
        envelope = {"envelope_id": envelope_id, "type": kind, "payload": payload}
        accepts_payload = payload.get("type") != "block_actions"
        await self.connections[-1].send_json(
            envelope | {"accepts_response_payload": accepts_payload}
        )
        try:
            return await asyncio.wait_for(ack, deadline)
        except TimeoutError:
            raise AssertionError(f"the app did not acknowledge within {deadline:g} s") from None
        finally:
            del self._awaited_acks[envelope_id]

    async def disconnect(self):
        """Ask each app to reconnect, as Slack does every few hours, and send it nothing more."""
        retired, self.connections = self.connections, []
        for socket in retired:
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def _acknowledge(self, frame):
        ack = self._awaited_acks.get(frame.get("envelope_id"))
        if ack is not None and not ack.done():
            ack.set_result(frame.get("payload") or {})


async def _keep_pinging(socket):
    # The SDK's sync client cannot close or replace a silent connection until its 3 s read ends.
    with contextlib.suppress(ConnectionError):
        while not socket.closed:
            # Its parser also stalls on a ping with no payload.
            await socket.ping(b"Ping from the stand-in")
            await asyncio.sleep(0.05)
