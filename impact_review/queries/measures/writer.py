"""Writes a query step by step, and holds what every measure does with a table's rows.

A table's own columns appear only in a step that reads that table alone, so they need no prefix.
Such a step names its columns `row_unit`, `row_time` and so on, which no table is likely to.
"""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from impact_review.queries.errors import QueryRefused
from impact_review.queries.measures.spellings import SPELLINGS, Spellings
from impact_review.queries.measures.times import Times
from impact_review.queries.statement import inspect_sql
from impact_review.queries.tokens import Parameter, tokenize
from impact_review.review.measure import ELSEWHERE, RawTable, Rows
from impact_review.review.metric import BUILT_IN_PARAMETERS

_LINE = 100
_A_NAME = re.compile(r"""([\w$.]|"[^"]+"|`[^`]+`)+""")
_A_PARAMETER = re.compile(r":([A-Za-z_][A-Za-z0-9_]*)")


def select(
    columns: Iterable[str], source: str, where: Iterable[str] = (), *, group_by: int = 0
) -> str:
    """It is grouped by its first `group_by` columns."""
    columns, conditions = list(columns), "\n  AND ".join(where)
    fits_a_line = len(", ".join(columns)) < _LINE
    lines = ["SELECT " + (", " if fits_a_line else ",\n       ").join(columns), f"FROM {source}"]
    if conditions:
        lines.append(f"WHERE {conditions}")
    if group_by:
        lines.append(f"GROUP BY {', '.join(map(str, range(1, group_by + 1)))}")
    return "\n".join(lines)


def enclosed(expression: str) -> str:
    """The team's own SQL, which may hold an OR or end in a comment."""
    if _A_NAME.fullmatch(expression):
        return expression
    return f"({expression}\n)" if re.search("--|#|//", expression) else f"({expression})"


def is_a_select(relation: str) -> bool:
    return bool(re.match(r"(?is)(\s|\(|--[^\n]*\n|/\*.*?\*/)*(select|with)\b", relation))


def relation_of(table: RawTable) -> str:
    if not is_a_select(table.relation):
        return table.relation
    return f"{enclosed(table.relation.rstrip(';'))} AS source_rows"


def parameter_named_by(text: str) -> str | None:
    """An event or a flag that is written as `:name` is left to `params`."""
    named = _A_PARAMETER.fullmatch(text)
    return named[1] if named and named[1] not in BUILT_IN_PARAMETERS else None


@dataclass
class Writer:
    dialect: str
    # Those that the measure reads, and those that describe their units.
    tables: Mapping[str, RawTable]
    # The dimension that gives each row its `row_segment`, if any.
    segment_by: str | None = None
    # For the breakdown of a launch in some segments: their dimension, and their names.
    only_in: tuple[str, Sequence[str]] | None = None
    _steps: dict[str, str] = field(default_factory=dict)

    @property
    def spellings(self) -> Spellings:
        return SPELLINGS[self.dialect]

    def step(self, name: str, sql: str) -> str:
        self._steps[name] = sql
        return name

    def query(self, last: str) -> str:
        # Indenting could change a text that runs over several lines.
        steps = (
            f"{name} AS (\n{sql if self._has_long_text(sql) else textwrap.indent(sql, '  ')}\n)"
            for name, sql in self._steps.items()
        )
        return "WITH " + ",\n".join(steps) + f"\n{last}" if self._steps else last

    def _has_long_text(self, sql: str) -> bool:
        return any("\n" in sql[it.start : it.end] for it in tokenize(sql, self.dialect).tokens)

    def text(self, value: str) -> str:
        literal = exp.Literal.string(value)
        try:
            if not inspect_sql(f"SELECT {literal.sql(self.dialect)}", self.dialect).warnings:
                return literal.sql(self.dialect)
        except QueryRefused:
            pass
        # In one piece, `today` would be taken for the clock, and `{{name}}` for a template's slot.
        pieces = [exp.Literal.string(value[:1]), exp.Literal.string(value[1:])]
        return f"({exp.Concat(expressions=pieces).sql(self.dialect)})"

    def is_among(self, column: str, names: Sequence[str]) -> str:
        values = [
            self.spellings.exactly.format(it if parameter_named_by(it) else self.text(it))
            for it in names
        ]
        return f"{column} IN ({', '.join(values)})" if values[1:] else f"{column} = {values[0]}"

    def times_of(self, *rows: Rows) -> Times:
        return Times.shared_by(self.spellings, (self.tables[it.table].time_is for it in rows))

    def time(self, rows: Rows, times: Times) -> str:
        table = self.tables[rows.table]
        return times.of(enclosed(str(table.time)), table.time_is)

    def day(self, rows: Rows) -> str:
        return self.time(rows, Times(self.spellings, "date"))

    def unit(self, rows: Rows) -> str:
        return enclosed(str(self.tables[rows.table].unit))

    def scan(self, table: RawTable, start: int | None, end: int) -> list[str]:
        """It gets days after :start, or None for all of history, and days after :end."""
        conditions = Times(self.spellings, table.time_is).within(
            enclosed(str(table.time)), start, end
        )
        return [*conditions, *self.partitions(table, start, end)]

    def partitions(self, table: RawTable, start: int | None, end: int) -> list[str]:
        """A day more each way, as they may be cut in another zone than the review's."""
        if not table.partition:
            return []

        def bound(parameter: Parameter) -> str:
            times = Times(self.spellings, "utc" if parameter.name.endswith("_utc") else "date")
            if parameter.name in ("end", "end_utc"):
                return f"({times.bound('end', end + 1)})"
            if parameter.name not in ("start", "start_utc"):
                return f":{parameter.name}"
            if start is None:
                return exp.cast(exp.Literal.string("1970-01-01"), "date").sql(self.dialect)
            return f"({times.bound('start', start - 1)})"

        return [enclosed(tokenize(table.partition, self.dialect).substitute(bound))]

    def read(
        self,
        name: str,
        rows: Rows,
        columns: Mapping[str, str],
        *,
        where: Sequence[str] = (),
        start: int | None = 0,
        end: int = 0,
    ) -> str:
        """The rows that count, of the units that count, each with its segment."""
        table, columns, where = self.tables[rows.table], dict(columns), list(where)
        describing = {key: it for key, it in self.tables.items() if it.describes_units}
        describing.pop(rows.table, None)
        if table.unit and (filtered := [it for it in describing.values() if it.where]):
            self.step("dropped_units", "\nUNION ALL\n".join(map(_dropped_by, filtered)))
            where.append(self.spellings.not_dropped.format(self.unit(rows)))
        labels = {"row_segment": self.segment_by, "row_place": self.only_in and self.only_in[0]}
        joins = ""
        for label, dimension in ((label, it) for label, it in labels.items() if it):
            if dimension in table.dimensions:
                columns[label] = self._dimension(table, dimension)
                continue
            other = next(it for it in describing.values() if dimension in it.dimensions)
            columns["row_unit"] = self.unit(rows)
            step = self.step(f"{label}s", self._by_unit(other, dimension, label))
            joins += f"\nLEFT JOIN {step} ON {label}_unit = row_unit"
        if not (joins or self.only_in):
            return self.read_plain(name, rows, columns, where=where, start=start, end=end)
        plain = self.read_plain(f"plain_{name}", rows, columns, where=where, start=start, end=end)
        kept = [each for each in columns if each not in labels]
        if not self.only_in:
            return self.step(name, select([*kept, "row_segment"], plain + joins))
        places = ", ".join(f"LOWER({self.text(each)})" for each in self.only_in[1])
        marked = exp.DPipe(
            this=exp.Literal.string(ELSEWHERE), expression=exp.var("COALESCE(row_segment, '')")
        )
        otherwise = marked.sql(self.dialect)
        segment = f"CASE WHEN LOWER(row_place) IN ({places}) THEN row_segment ELSE {otherwise} END"
        return self.step(name, select([*kept, f"{segment} AS row_segment"], plain + joins))

    def read_plain(
        self,
        name: str,
        rows: Rows,
        columns: Mapping[str, str],
        *,
        where: Sequence[str] = (),
        start: int | None = 0,
        end: int = 0,
    ) -> str:
        """With no regard to who the units are, for rows that are joined to those who count."""
        table, selected = self.tables[rows.table], [f"{it} AS {key}" for key, it in columns.items()]
        kept = [self.is_among(enclosed(str(table.event)), rows.event)] if rows.event else []
        kept += [*map(enclosed, filter(None, (table.where, rows.where))), *where]
        if not table.id or start is None:  # A copy of a row cannot change which is first.
            scan = self.scan(table, start, end)
            return self.step(name, select(selected, relation_of(table), [*kept, *scan]))
        # The first copy may lie just before the range, and the second in it.
        time, key = enclosed(str(table.time)), enclosed(table.id)
        in_order = self.time(rows, self.times_of(rows))
        selected += [f"{time} AS copy_time", f"{key} AS copy_id"]
        selected.append(
            f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {in_order}) AS copy_number"
        )
        copies = select(selected, relation_of(table), [*kept, *self.scan(table, start - 1, end)])
        first = ["(copy_number = 1 OR copy_id IS NULL)"]
        first.append(Times(self.spellings, table.time_is).within("copy_time", start, end)[0])
        return self.step(name, select(columns, self.step(f"copies_of_{name}", copies), first))

    def _dimension(self, table: RawTable, name: str) -> str:
        return self.spellings.as_text.format(enclosed(table.dimensions[name]))

    def _by_unit(self, table: RawTable, dimension: str, label: str) -> str:
        """Grouped, so that a unit that comes to be listed twice does not double its rows."""
        unit, value = enclosed(str(table.unit)), self._dimension(table, dimension)
        columns = [f"{unit} AS {label}_unit", f"MIN({value}) AS {label}"]
        return select(columns, relation_of(table), group_by=1)


def _dropped_by(table: RawTable) -> str:
    """A unit that the table does not list is kept."""
    unit, kept = enclosed(str(table.unit)), enclosed(str(table.where))
    dropped = [f"{unit} IS NOT NULL", f"NOT COALESCE({kept}, FALSE)"]
    return select([f"{unit} AS dropped_unit"], relation_of(table), dropped)
