"""Trino as a source."""

from sqlalchemy import URL

from impact_review.queries.databases.general import causes
from impact_review.queries.databases.warehouse import WarehouseSession
from impact_review.queries.session import Options

# The driver's classes, then the server's names for errors.
_OUTAGES = {
    "HttpError",
    "Http502Error",
    "Http503Error",
    "Http504Error",
    "TrinoAuthError",
    "TrinoConnectionError",
    "NO_NODES_AVAILABLE",
    "QUERY_QUEUE_FULL",
    "REMOTE_HOST_GONE",
    "SERVER_SHUTTING_DOWN",
    "SERVER_STARTING_UP",
}
# The ways to log in that a URL can name, besides a password.
_LOGIN_KEYS = {"access_token", "cert", "externalAuthentication"}


class TrinoSession(WarehouseSession):
    dialect = "trino"
    instant = "TIMESTAMP '{} UTC'"

    def _connect(self, url: URL, options: Options) -> None:
        logs_in = url.password or options.get("auth") or _LOGIN_KEYS & url.query.keys()
        if logs_in and not options.get("allow_insecure_auth"):
            # The driver takes any port but 443 for HTTP, over which it refuses to log in.
            options = {"http_scheme": "https", **options}
        # Left alone, the driver sends the zone of the worker's machine.
        super()._connect(url, {**options, "timezone": "UTC"})
        # Nothing has been sent yet. SELECT 1 would not do, as it waits in a busy cluster's queue.
        request = self._driver_connection._create_request()
        request.get(request.get_url("/v1/info"))

    def is_outage(self, error: Exception) -> bool:
        names = {getattr(each, "error_name", type(each).__name__) for each in causes(error)}
        return bool(names & _OUTAGES) or super().is_outage(error)

    def explain(self, error: Exception) -> str:
        message = getattr(getattr(error, "orig", error), "message", None)
        return str(message or super().explain(error))
