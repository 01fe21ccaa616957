"""Which source `--source` means, and how much of its URL may be written down."""

import re
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from sqlalchemy import URL, make_url

from impact_review.database_urls import parse_url, variable_of_source
from impact_review.errors import ImpactReviewError
from impact_review.settings import Settings
from impact_review.text.english import listed

_IN_A_FILE = ("sqlite", "duckdb", "files")
# A driver may take a secret under any name, so an option is kept only if it is known not to be one.
_HARMLESS = re.compile(
    r"host|port|user|dbname|database|catalog|schema|warehouse|role|location|service|unix_socket"
    r"|ssl_?(mode|ca|cert|rootcert|disabled|verify_\w+)|secure|verify|channel_binding|gssencmode"
    r"|charset|client_encoding|application_name|target_session_attrs|\w*timeout|max(imum)?_\w+"
    r"|http_path|http_scheme|credentials_path|private_key_file|interface|path|mode|uri"
    r"|dates|decimal|text"
)
_SEARCH_PATH = re.compile(r"(-c ?|--)search_path=[\w,]+")


@dataclass(frozen=True)
class Choice:
    name: str
    url: str = field(repr=False)
    # Whether the settings lack it.
    is_new: bool = False
    # The URL with a placeholder for each secret, if the settings will lack those.
    to_export: str | None = None

    @property
    def to_write(self) -> str:
        url = _without_secrets(make_url(self.url.strip()))
        # In the settings, a path is relative to their folder even if it starts with a tilde.
        if url.get_backend_name() in _IN_A_FILE and (path := url.database or "").startswith("~"):
            url = url.set(database=str(Path(path).expanduser()))
        return url.render_as_string()

    @property
    def variable(self) -> str:
        return variable_of_source(self.name)


def choose_source(given: str, settings: Settings) -> Choice:
    given, configured = given.strip(), settings.source_urls
    if given.lower() in configured:
        return Choice(given.lower(), configured[given.lower()])
    if "://" not in given:
        # It is not quoted, as it may be a connection string with a password in it.
        others = f", or name a source in the settings: {listed(configured, 'or')}"
        raise ImpactReviewError(
            "--source is not a URL. Write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
            f"sqlite:///PATH, duckdb:///PATH or files:///FOLDER{others if configured else ''}."
        )
    address, url = _address(parse_url(given, "--source")), make_url(given)
    to_export = None if _without_secrets(url) == url else _with_placeholders(url)
    for name, other in configured.items():
        if (known := _parsed(other)) and _address(known) == address:
            if _without_secrets(known) == known:
                return Choice(name, given, to_export=to_export)
            return Choice(name, given if to_export else other)
    names = chain(["warehouse"], (f"warehouse_{number}" for number in count(2)))
    name = next(each for each in names if each not in configured)
    return Choice(name, given, is_new=True, to_export=to_export)


def _parsed(url: str) -> URL | None:
    try:
        return parse_url(url, "a source")
    except ImpactReviewError:
        return None


def _address(url: URL) -> URL:
    if url.get_backend_name() in _IN_A_FILE:
        url = url.set(database=str(Path(url.database or "").expanduser().resolve()))
    return _without_secrets(url)


def _secret_options(url: URL) -> list[str]:
    return [
        key
        for key, value in url.query.items()
        if not _HARMLESS.fullmatch(key.lower().replace("-", "_"))
        and not (key == "options" and _SEARCH_PATH.fullmatch(str(value)))
    ]


def _without_secrets(url: URL) -> URL:
    return url._replace(password=None).difference_update_query(_secret_options(url))


def _with_placeholders(url: URL) -> str:
    hidden = url.update_query_dict(dict.fromkeys(_secret_options(url), "VALUE"))
    hidden = hidden._replace(password="PASSWORD" if url.password else None)
    return hidden.render_as_string(hide_password=False)
