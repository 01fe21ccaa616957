"""All that is drafted from one source."""

from dataclasses import dataclass
from datetime import date
from os.path import relpath

from pydantic import SecretStr

from impact_review.errors import ImpactReviewError
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.files.columns import Contents
from impact_review.review.measure import RawTable
from impact_review.review_files.drafting.catalog import Listed, listed_as, read_catalog
from impact_review.review_files.drafting.daily import daily_entry
from impact_review.review_files.drafting.database import Database
from impact_review.review_files.drafting.entries import Entry
from impact_review.review_files.drafting.guesses import Guess, guess_at, noun_of
from impact_review.review_files.drafting.measures import Drafted, Measures
from impact_review.review_files.drafting.names import GROUPS, PEOPLE
from impact_review.review_files.drafting.source import Choice
from impact_review.review_files.drafting.survey import Survey
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings
from impact_review.text.english import listed

_BY_HAND = "docs/reference/tables.md says how"


@dataclass(frozen=True)
class Draft:
    # Empty if tables.yaml was there already.
    entries: list[Entry]
    # By each table's label, the reason, which is empty for one that was not recognised.
    passed_over: dict[str, str]
    measures: list[Drafted]
    last_day: date
    dialect: str
    # Of a folder, how each file and sheet was read.
    files: list[Contents]


def draft_from(choice: Choice, settings: Settings) -> Draft:
    """Where the team has described its tables already, only the measures are drafted."""
    sources = settings.sources | {choice.name: SecretStr(choice.url)}
    settings = settings.model_copy(update={"sources": sources})
    database = Database(Fetcher.of(settings), choice.name, settings.timezone)
    file, passed_over = relpath(settings.tables), {}
    is_described, is_a_folder = settings.tables.exists(), choice.url.startswith("files:")
    catalog = read_catalog(database) if is_a_folder or not is_described else []
    files = [each.contents for each in catalog if each.contents]
    if is_described:
        tables = ReviewLoader(settings).tables.all
        own = {name: it for name, it in tables.items() if it.source == choice.name}
        entries = [_kept(database, name, it, catalog) for name, it in own.items()]
        problem = (
            f'{file} already exists, and has no table of source "{choice.name}" to draft measures '
            "from. Run this in an empty folder, and copy what you want from there."
        )
    else:
        survey = Survey(database, catalog)
        entries, passed_over = survey.entries, survey.passed_over
        problem = _nothing_found(choice.name, file, passed_over)
        if is_a_folder:
            problem = _no_dated_file(passed_over, files)
    if not (measures := Measures(database, entries).drafted()):
        raise ImpactReviewError(problem)
    ends = (database.last_day(each.table) for each in entries if each.table.event)
    last_day = next(filter(None, (*ends, *(each.last_day for each in entries))), database.today)
    new_entries = [] if is_described else entries
    return Draft(new_entries, passed_over, measures, last_day, database.dialect, files)


def _kept(database: Database, name: str, table: RawTable, files: list[Listed]) -> Entry:
    file = next((it for it in files if it.name.lower() == table.relation.strip('"').lower()), None)
    if file and file.contents:
        found = file
    else:
        columns = database.probe(table.model_copy(update={"time": None})).columns
        found = listed_as("", name, dict.fromkeys(columns, ""), database.dialect)
    if found.contents and not table.unit and daily_entry(database, found):
        guess = Guess(found, "daily")
    elif table.describes_units or noun_of(found) in (*PEOPLE, *GROUPS):
        guess = Guess(found, "units")
    elif table.flag:
        guess = Guess(found, "exposures")
    elif table.event:
        guess = Guess(found, "events")
    else:
        otherwise = Guess(found, "records" if found.contents and not table.unit else "actions")
        guess = guess_at(found, frozenset()) or otherwise
    return Entry(guess, table, name)


def _nothing_found(source: str, file: str, passed_over: dict[str, str]) -> str:
    if not passed_over:
        return (
            f'Source "{source}" has no tables that this account can see. Check the database\'s '
            "name in the URL, and what the account may SELECT from."
        )
    reasons = [f"{table}: {reason}" for table, reason in passed_over.items() if reason]
    return "\n".join(
        [
            f'No users, events or payments were recognised in source "{source}", which has '
            f"{listed(passed_over, most=12)}.",
            *reasons[:12],
            f"Describe your tables in {file} ({_BY_HAND}), and run this again to draft measures.",
        ]
    )


def _no_dated_file(passed_over: dict[str, str], files: list[Contents]) -> str:
    if not passed_over:
        return (
            "The folder has no .csv, .tsv, .xlsx or .parquet file. Unpack any archive, save any "
            "other export as CSV or .xlsx, and run this again."
        )
    tables = listed(passed_over, most=12)
    reasons = [f"{table}: {reason}" for table, reason in passed_over.items() if reason]
    for file in files:
        refusals = (f"In {file.place}, {each.refusal}" for each in file.columns if each.refusal)
        reasons += [each for each in refusals if each not in "".join(reasons)]
    return "\n".join(
        [
            f"No metric could be drafted. The folder has {tables}.",
            *reasons[:12],
            "Fix what is named here, or add an export with a date in each row, and run this again.",
        ]
    )
