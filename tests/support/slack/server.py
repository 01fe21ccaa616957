"""The stand-in's HTTP side: tokens, injected faults and a thread to run in."""

import asyncio
import copy
import json
import threading

from aiohttp import web

from tests.support.slack.limits import Refusal
from tests.support.slack.messages import respond
from tests.support.slack.methods import METHODS, receive_upload

_FAULTS_AFTER_EFFECT = {"drop_reply", "slow_reply", "internal_error_after_post"}
_JSON_IN_FORMS = {"blocks", "files", "metadata", "view"}


class Server:
    def __init__(self, slack, sockets):
        self._slack = slack
        self._sockets = sockets
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._runner = None

    def start(self):
        """Listen on a free loopback port, and return the address."""
        self._thread.start()
        return self.run(self._listen())

    def stop(self):
        self.run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_get("/link/", self._sockets.serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _close(self):
        await self._runner.cleanup()
        # A slow reply outlives the client that gave up on it.
        stragglers = asyncio.all_tasks() - {asyncio.current_task()}
        for task in stragglers:
            task.cancel()
        await asyncio.gather(*stragglers, return_exceptions=True)

    async def _api(self, request):
        method, args = request.match_info["method"], await _arguments(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = args.pop("token", token)

        def perform():
            if method not in METHODS:
                raise Refusal("unknown_method")
            self._check_token(method, token)
            return METHODS[method](self._slack, args)

        response = await self._answer(request, method, args, perform, refused_status=200)
        response.headers["x-oauth-scopes"] = ",".join(sorted(self._slack.scopes))
        return response

    async def _upload(self, request):
        file_id, content = request.match_info["id"], await request.read()
        return await self._answer(
            request,
            "upload",
            {"file_id": file_id},
            lambda: receive_upload(self._slack, file_id, content),
        )

    async def _respond(self, request):
        url_id, args = request.match_info["id"], await request.json()
        return await self._answer(
            request, "response_url", args, lambda: respond(self._slack, url_id, args)
        )

    def _check_token(self, method, token):
        slack = self._slack
        if not token:
            raise Refusal("not_authed")
        if token not in (slack.bot_token, slack.app_token):
            raise Refusal("invalid_auth")
        if (token == slack.app_token) != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")

    async def _answer(self, request, method, args, perform, refused_status=400):
        slack = self._slack
        call = {"method": method, "args": copy.deepcopy(args), "error": None}
        slack.calls.append(call)
        fault = call["error"] = slack.faults[method].popleft() if slack.faults[method] else None
        if method == "chat.postMessage" and "slack_file" in str(args.get("blocks")):
            fault = call["error"] = fault or slack.refusal_of_images
        if fault == "http_503":
            return web.Response(status=503, text="<html>Down</html>", content_type="text/html")
        if fault == "bare_ok":
            return web.json_response({"ok": True})
        try:
            if fault and fault not in _FAULTS_AFTER_EFFECT:
                raise Refusal("ratelimited" if fault == "http_429" else fault)
            response = web.json_response({"ok": True, **perform()})
        except Refusal as refusal:
            call["error"] = str(refusal)
            response = self._refused(refusal, refused_status)
        if fault == "internal_error_after_post":
            return self._refused(Refusal("internal_error"), refused_status)
        if fault == "slow_reply":
            await asyncio.sleep(slack.reply_delay)
        if fault == "drop_reply":
            request.transport.abort()
        return response

    def _refused(self, refusal, status):
        body = {"ok": False, "error": refusal.code}
        if refusal.code == "ratelimited":
            wait = refusal.fields.get("retry_after", self._slack.retry_after)
            return web.json_response(body, status=429, headers={"Retry-After": str(wait)})
        if refusal.detail:
            body["errors"] = [refusal.detail]
            body["response_metadata"] = {"messages": [f"[ERROR] {refusal.detail}"]}
        return web.json_response(body | refusal.fields, status=status)


async def _arguments(request):
    if request.content_type == "application/json" and request.can_read_body:
        given = await request.json()
    else:
        given = {**request.query, **await request.post()}
    return {
        name: json.loads(value) if name in _JSON_IN_FORMS and isinstance(value, str) else value
        for name, value in given.items()
    }
