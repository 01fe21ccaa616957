"""The files that `init` writes."""

import json
from os.path import relpath
from pathlib import Path

from impact_review.cli.output import complain, progress, say, say_json, write_new_file
from impact_review.errors import ImpactReviewError
from impact_review.review_files.starters import STARTERS, starter_sql
from impact_review.review_files.starters.sample import write_sample
from impact_review.settings import FILE_NAME, Settings, find_file
from impact_review.templates.engine import Templates
from impact_review.text.english import listed
from impact_review.text.fields import checked_id
from impact_review.text.parsing import parse_person

SAMPLE = Path("sample.db")
_PLACEHOLDER_OWNER = "product@example.com"
# The databases that there is starter SQL for.
_BY_SCHEME = {"postgres": "postgresql", "sqlite": "sqlite"}
_NAMES = {"postgresql": "PostgreSQL", "sqlite": "SQLite"}


def scaffold(name: str, starters: list[str], database: str | None, as_json: bool) -> None:
    settings, review = Settings(), new_review(name)
    source, url = next(iter(settings.source_urls.items()), ("warehouse", ""))
    its_own = next((it for scheme, it in _BY_SCHEME.items() if url.startswith(scheme)), None)
    database = database or its_own or "sqlite"
    sample = not url and database == "sqlite" and not find_file()
    values = {"owner": owner_of(settings), "source": source, "sample": sample, "quoted": json.dumps}
    files = {Path(f"queries/{each}.sql"): starter_sql(each, database) for each in starters}
    templates = Templates(settings.templates)
    for each in starters:
        query = Path(relpath(f"queries/{each}.sql", settings.library)).as_posix()
        files[Path(relpath(settings.library / f"{each}.yaml"))] = templates.render(
            "terminal/metric.yaml.j2", starter=STARTERS[each], query=query, **values
        )
    files[review] = templates.render(
        "terminal/review.yaml.j2", starters=[STARTERS[each] for each in starters], **values
    )
    if not find_file():
        files[Path(FILE_NAME)] = settings_file(settings, source, sample=sample)
    written = write_all(files, sample=sample)
    queries = [path for path in written if path.endswith(".sql")]
    if url and queries and database != its_own:
        complain(
            f"Warning: the SQL in {listed(queries)} is for {_NAMES[database]}, and source "
            f'"{source}" is another kind of database. Adapt its date functions before `check`. '
            "There are starters only for SQLite and PostgreSQL, which --database chooses between."
        )
    if as_json:
        say_json({"review": str(review), "written": written})
    else:
        say("\n".join(f"Wrote {path}" for path in written))
        say(f"\nPut your own hypothesis and tables in them, then: impact-review check {review}")


def new_review(name: str) -> Path:
    review = Path(f"{checked_id(name.removesuffix('.yaml'))}.yaml")
    if review.exists():
        raise ImpactReviewError(
            f"{review} already exists. Give another name, as in `impact-review init next-idea`."
        )
    return review


def settings_file(settings: Settings, source: str, *, sample: bool) -> str:
    """It ends in its table of sources."""
    owner = owner_of(settings)
    return Templates(settings.templates).render(
        "terminal/settings.toml.j2",
        acts_as_owner=owner != settings.who_is_acting().lower(),
        owner=owner,
        source=source,
        sample=sample,
        quoted=json.dumps,
    )


def write_all(files: dict[Path, str], *, sample: bool) -> list[str]:
    """Returns the paths of those that were not there yet."""
    files = {path: text for path, text in files.items() if not path.exists()}
    written = [str(path) for path in files]
    for path, text in files.items():
        write_new_file(path, text)
    if sample and not SAMPLE.exists():
        with progress("Writing a synthetic database"):
            write_sample(f"sqlite:///{SAMPLE}")
        written.append(str(SAMPLE))
    return written


def owner_of(settings: Settings) -> str:
    try:
        return parse_person(settings.who_is_acting())
    except ValueError:
        return _PLACEHOLDER_OWNER
