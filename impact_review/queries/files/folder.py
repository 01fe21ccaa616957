"""Which tables a folder has, and which file or sheet each one is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.files.columns import Unreadable
from impact_review.queries.files.workbooks import Workbook, sheet_names, unpacked_size
from impact_review.queries.numbers import quoted
from impact_review.text.english import listed

MAX_FILE_BYTES = 250_000_000

_SUFFIXES = (".csv", ".tsv", ".parquet")
_MOST_NAMES = 12


@dataclass(frozen=True)
class Place:
    path: Path
    sheet: str | None = None

    def __str__(self) -> str:
        return f"sheet {quoted(self.sheet)} of {self.path.name}" if self.sheet else self.path.name

    @contextmanager
    def being_read(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise QueryFailed(f"In {self}, {error}") from None
        except OSError as error:
            raise SourceUnreachable(
                f"{self.path.name} cannot be read: {error.strerror}. Check that the worker may "
                "open it."
            ) from None


@dataclass(frozen=True)
class Folder:
    path: Path

    def tables(self) -> list[str]:
        """A name for each file and each sheet: the first of its names that means no other."""
        names = [path.stem for path in self._files(*_SUFFIXES)]
        for place, own in self._sheets.items():
            names.append(next((it for it in own if self._called(it.lower()) == [place]), own[-1]))
        return list(dict.fromkeys(names))

    def places_of(self, tables: Iterable[str]) -> dict[str, Place]:
        """`tables` are lower-cased. The keys are not, as DuckDB tells Ü from ü."""
        places = {}
        for table in (each.removeprefix("main.") for each in tables):
            place = self._place_of(table)
            own = self._sheets[place] if is_a_workbook(place.path) else [place.path.stem]
            places[next(each for each in own if each.lower() == table)] = place
        _refuse_if_too_large({each.path for each in places.values()})
        return places

    def _place_of(self, table: str) -> Place:
        match self._called(table):
            case [place]:
                return place
            case []:
                tables = listed((f'"{it}"' for it in self.tables()), most=_MOST_NAMES) or "none"
                raise QueryFailed(
                    f'The folder has no table "{table}". Its tables are its CSV, TSV and Parquet '
                    f"files, named without the extension, and the sheets of its .xlsx files: "
                    f"{tables}.{self._unread(table)}"
                )
            case several:
                in_full = [f'"{self._sheets[each][-1]}"' for each in several if each.sheet]
                fix = f"Write {listed(in_full, 'or')}" if in_full else "Keep only one"
                names = listed(map(str, several))
                raise QueryFailed(f'{names} would share the table name "{table}". {fix}.')

    def _unread(self, table: str) -> str:
        names = [it.name for it in self.path.iterdir() if it.name.lower().startswith(f"{table}.")]
        return f" Unpack {min(names)}, or save it as CSV or .xlsx." if names else ""

    def _called(self, table: str) -> list[Place]:
        """A workbook never takes a name from another file, and is not opened to look."""
        files = [Place(path) for path in self._files(*_SUFFIXES) if path.stem.lower() == table]
        return files or [it for it, own in self._sheets.items() if table in map(str.lower, own)]

    @cached_property
    def _sheets(self) -> dict[Place, list[str]]:
        """Each with its names. A workbook that cannot be opened has one, to be refused under."""
        found = {}
        for path in self._files(".xlsx"):
            sheets: tuple[str, ...] = ()
            with suppress(Unreadable, OSError):
                if unpacked_size(path) <= MAX_FILE_BYTES:
                    sheets = sheet_names(Workbook.at(path))
            if not sheets:
                found[Place(path)] = [path.stem, path.name]
            for sheet in sheets:
                own = [sheet, path.stem] if sheet == sheets[0] else [sheet]
                # The only sheet is often called Sheet1.
                own = own if sheets[1:] else own[::-1]
                found[Place(path, sheet)] = [*own, f"{path.stem}_{sheet}"]
        return found

    def _files(self, *suffixes: str) -> list[Path]:
        # Excel keeps ~$NAME.xlsx beside a workbook while that is open.
        shown = (path for path in self.path.iterdir() if not path.name.startswith((".", "~$")))
        return sorted(path for path in shown if path.suffix.lower() in suffixes and path.is_file())


def is_a_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _refuse_if_too_large(paths: set[Path]) -> None:
    size, names = 0, []
    for path in sorted(paths):
        with Place(path).being_read():
            size += unpacked_size(path) if is_a_workbook(path) else path.stat().st_size
        names.append(f"{path.name} once unpacked" if is_a_workbook(path) else path.name)
    if size > MAX_FILE_BYTES:
        raise QueryFailed(
            f"The query reads {size / 1e6:,.0f} MB in {listed(names)}, over the limit of "
            f"{MAX_FILE_BYTES / 1e6:g} MB. Export fewer days or columns, or load the data into a "
            "database."
        )
