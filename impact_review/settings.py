"""Settings: impact-review.toml in the working folder or above it, then the environment."""

import getpass
import os
import re
import subprocess
import tomllib
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, Secret, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from impact_review.errors import ImpactReviewError
from impact_review.review.holidays import Countries
from impact_review.text import fields
from impact_review.text_files import read_text

if TYPE_CHECKING:
    from impact_review.review.plan import Plan

FILE_NAME = "impact-review.toml"

_PATHS = ("home", "temporal_binary", "templates", "library", "tables", "dbt_target")
_SLACK_VARIABLES = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_API_URL")


class Settings(BaseSettings):
    """Arguments win over the environment, and the environment over the file."""

    model_config = SettingsConfigDict(
        env_prefix="IMPACT_REVIEW_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        hide_input_in_errors=True,
    )

    home: Path = Path(".impact-review")
    ledger: SecretStr | None = None
    sources: dict[fields.SourceName, Annotated[SecretStr, Field(min_length=1)]] = Field(
        default_factory=dict
    )
    source_options: dict[fields.SourceName, dict[str, Secret[Any]]] = Field(default_factory=dict)
    library: Path = Path("metrics")
    tables: Path = Path("tables.yaml")
    default_guardrails: Annotated[tuple[fields.Line, ...], fields.OneOrMore, NoDecode] = ()
    dbt_target: Path | None = None
    timezone: fields.Zone = "UTC"
    holidays: Annotated[Countries, NoDecode] = ()
    channel: fields.Channel | None = None
    notify: Annotated[fields.Notify | None, NoDecode] = None
    by: fields.Name | None = None
    admins: Annotated[tuple[fields.Person, ...], fields.OneOrMore, NoDecode] = ()
    task_queue: str = "impact-review"
    temporal_binary: Path | None = None
    query_timeout: fields.Duration = Field(timedelta(minutes=10), gt=timedelta())
    queries_per_source: int = Field(4, ge=1, le=32)
    metrics_address: str | None = Field(None, pattern=r"^\S+:\d{1,5}$")
    outage_wait: fields.Duration = timedelta(hours=6)
    templates: Path | None = None
    board_url: str | None = Field(None, pattern=r"^https?://[^\s<>|]+$")
    board_token: SecretStr | None = None
    board_behind_proxy: bool = False
    board_actions: bool = False
    board_user_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
    charts: bool = True
    smtp_url: SecretStr | None = None
    mail_from: fields.Line | None = None
    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_api_url: str | None = None
    slack_timeout: fields.Duration = Field(timedelta(seconds=20), gt=timedelta())

    _file: ClassVar[Path | None] = None

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as invalid:
            known = type(self).model_fields
            where = self._file or find_file() or "The settings"
            problems = (f"{where}: {fields.explain(error, known)}" for error in invalid.errors())
            raise ImpactReviewError("\n".join(problems)) from None
        except SettingsError as error:
            if "source_options" in str(error):
                raise ImpactReviewError(
                    "IMPACT_REVIEW_SOURCE_OPTIONS cannot be read. Set one variable for each "
                    "option, as in IMPACT_REVIEW_SOURCE_OPTIONS__WAREHOUSE__PRIVATE_KEY_FILE."
                ) from None
            raise ImpactReviewError(
                "IMPACT_REVIEW_SOURCES cannot be read. Set one variable for each source, as in "
                "IMPACT_REVIEW_SOURCES__WAREHOUSE."
            ) from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        slack = {name.lower(): os.environ[name] for name in _SLACK_VARIABLES if os.getenv(name)}
        written = _read_file(cls._file or find_file())
        return init_settings, env_settings, InitSettingsSource(settings_cls, written | slack)

    @property
    def ledger_url(self) -> str:
        if self.ledger:
            return self.ledger.get_secret_value()
        return f"sqlite:///{self.home.absolute() / 'ledger.db'}"

    @property
    def source_urls(self) -> dict[str, str]:
        return {name: url.get_secret_value() for name, url in self.sources.items()}

    def fill_in(self, plan: "Plan") -> "Plan":
        return plan.with_defaults(
            self.sources, self.timezone, self.channel, self.holidays, self.notify
        )

    def who_is_acting(self) -> str:
        """For a command that was not told: `by`, then git's user.email, then the login name."""
        return self.by or _git_email() or getpass.getuser()


def _git_email() -> str:
    try:
        found = subprocess.run(["git", "config", "user.email"], capture_output=True, text=True)
    except OSError:
        return ""
    return found.stdout.strip()


def find_file() -> Path | None:
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((path for folder in folders if (path := folder / FILE_NAME).is_file()), None)


def settings_in(path: Path) -> Settings:
    """From this file, wherever the working folder is."""

    class FromThisFile(Settings):
        _file = path.absolute()

    return FromThisFile()


def _read_file(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        written = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ImpactReviewError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, with / in paths."
        ) from None
    values = {key.strip().lower().replace("-", "_"): value for key, value in written.items()}
    if len(values) < len(written):
        raise ImpactReviewError(f"{path} gives a setting twice, in two spellings. Keep one.")
    beside_it = {"home": ".impact-review", "library": "metrics", "tables": "tables.yaml"}
    return _anchored(beside_it | values, path.parent)


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in the file are relative to it, so a command means the same from any subfolder."""
    for key in _PATHS:
        if isinstance(values.get(key), str):
            values[key] = folder / Path(values[key]).expanduser()
    if "ledger" in values:
        values["ledger"] = _anchored_url(values["ledger"], folder)
    if isinstance(sources := values.get("sources"), dict):
        values["sources"] = {
            name.lower(): _anchored_url(url, folder) for name, url in sources.items()
        }
    if isinstance(options := values.get("source_options"), dict):
        values["source_options"] = {name.lower(): table for name, table in options.items()}
    return values


def _anchored_url(url: object, folder: Path) -> object:
    if not isinstance(url, str):
        return url
    relative_file = r"^((?:sqlite|duckdb|files)[\w+]*:///)(?![/:]|file:|[A-Za-z]:)"
    return re.sub(relative_file, lambda scheme: f"{scheme[1]}{folder}/", url.strip())


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
