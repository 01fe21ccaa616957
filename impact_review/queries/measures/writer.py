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
from impact_review.queries.tokens import tokenize
from impact_review.review.measure import ELSEWHERE, RawTable, Rows
from impact_review.review.metric import parameter_named_by
from impact_review.review.receipts import NO_LABEL

_LINE = 100
_A_NAME = re.compile(r"""([\w$.]|"[^"]+"|`[^`]+`)+""")
_ALSO_WRITTEN = {"true": "1", "false": "0", "1": "true", "0": "false"}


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


def labelled(segment: str) -> str:
    return f"COALESCE({segment}, '{NO_LABEL}')"


def is_a_select(relation: str) -> bool:
    return bool(re.match(r"(?is)(\s|\(|--[^\n]*\n|/\*.*?\*/)*(select|with)\b", relation))


def relation_of(table: RawTable) -> str:
    if not is_a_select(table.relation):
        return table.relation
    return f"{enclosed(table.relation.rstrip(';'))} AS source_rows"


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
    _has_a_join: bool = False

    @property
    def spellings(self) -> Spellings:
        return SPELLINGS[self.dialect]

    @property
    def segment(self) -> list[str]:
        """The column that `read` adds, if it adds one."""
        return ["row_segment"] if self.segment_by else []

    def step(self, name: str, sql: str) -> str:
        self._steps[name] = sql
        return name

    def left_join(self, left: str, right: str, *on: str) -> str:
        """`right` is a step."""
        self._has_a_join = True
        self._steps[right] += self.spellings.below_joined
        return f"{left}\nLEFT JOIN {right} ON " + "\n  AND ".join(on)

    def query(self, last: str) -> str:
        if not self._steps:
            return last
        # Indenting could change a text that runs over several lines.
        steps = (
            f"{name} AS (\n{sql if self._has_long_text(sql) else textwrap.indent(sql, '  ')}\n)"
            for name, sql in self._steps.items()
        )
        hint = self.spellings.above_joins if self._has_a_join else ""
        return f"{hint}WITH " + ",\n".join(steps) + f"\n{last}"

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
        return self._unit_of(self.tables[rows.table])

    def _unit_of(self, table: RawTable) -> str:
        units = (each.unit for each in self.tables.values() if each.unit)
        if self.spellings.indexes_expressions or all(map(_A_NAME.fullmatch, units)):
            return enclosed(str(table.unit))
        return self.spellings.as_text.format(enclosed(str(table.unit)))

    def conditions(self, rows: Rows) -> list[str]:
        table = self.tables[rows.table]
        event = [self.is_among(enclosed(str(table.event)), rows.event)] if rows.event else []
        return [*event, *map(enclosed, filter(None, (table.where, rows.where)))]

    def has_unit(self, rows: Rows) -> list[str]:
        return [f"{self.unit(rows)} IS NOT NULL"]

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
        dates, instants = (
            Times(self.spellings, "date"),
            Times(self.spellings, self.spellings.common),
        )
        bounds = {
            "start": exp.cast(exp.Literal.string("1970-01-01"), "date").sql(self.dialect),
            "start_utc": self.spellings.from_microseconds.format(0),
        }
        for suffix, times in (("", dates), ("_utc", instants)):
            bounds[f"end{suffix}"] = f"({times.bound('end', end + 1)})"
            if start is not None:
                bounds[f"start{suffix}"] = f"({times.bound('start', start - 1)})"
        written = tokenize(table.partition, self.dialect)
        return [enclosed(written.substitute(lambda it: bounds.get(it.name, f":{it.name}")))]

    def read(
        self,
        name: str,
        rows: Rows,
        columns: Mapping[str, str],
        *,
        where: Sequence[str] = (),
        start: int | None = 0,
        end: int = 0,
        for_by_unit: bool = False,
    ) -> str:
        """The rows that count, each with its segment.

        They are only those of the units that count, unless that is left `for_by_unit` to see to.
        """
        table, selected, joined = self.tables[rows.table], dict(columns), []
        if table.unit and not for_by_unit:
            where = [*where, *self._not_dropped(rows, self.unit(rows))]
        labels = {"row_segment": self.segment_by, "row_place": self.only_in and self.only_in[0]}
        for label, dimension in labels.items():
            if dimension in table.dimensions:
                selected[label] = self._dimension(table, dimension)
            elif dimension:
                selected["row_unit"] = self.unit(rows)
                joined.append(self._of_each_unit(rows, dimension, label))
        if not (joined or self.only_in):
            return self.read_plain(name, rows, selected, where=where, start=start, end=end)
        source = self.read_plain(f"plain_{name}", rows, selected, where=where, start=start, end=end)
        for step in joined:
            source = self.left_join(source, step, f"{step}_unit = row_unit")
        return self.step(name, select([*columns, self._marked_segment()], source))

    def by_unit(
        self, name: str, rows: Rows, source: str, keys: Sequence[str], **figures: str
    ) -> str:
        """Groups by unit and `keys`. Units are dropped only then, which takes fewer look-ups."""
        keys = ["row_unit", *keys]
        columns = [*keys, *(f"{sql} AS {alias}" for alias, sql in figures.items())]
        grouped = select(columns, source, group_by=len(keys))
        if not (kept := self._not_dropped(rows, "row_unit")):
            return self.step(name, grouped)
        return self.step(name, select([*keys, *figures], self.step(f"all_{name}", grouped), kept))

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
        kept = [*self.conditions(rows), *where]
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
        """Some tables hold NULL's own label beside their NULLs, and the two make one segment."""
        text = self.spellings.as_text.format(enclosed(table.dimensions[name]))
        return f"NULLIF({text}, '{NO_LABEL}')"

    def _describing(self, rows: Rows) -> list[RawTable]:
        return [it for key, it in self.tables.items() if it.describes_units and key != rows.table]

    def _not_dropped(self, rows: Rows, unit: str) -> list[str]:
        filtered = [each for each in self._describing(rows) if each.where]
        if not filtered:
            return []
        self._has_a_join = True
        self.step("dropped_units", "\nUNION ALL\n".join(map(_dropped_by, filtered)))
        return [self.spellings.not_dropped.format(unit)]

    def _of_each_unit(self, rows: Rows, dimension: str, label: str) -> str:
        """Grouped, so that a unit that comes to be listed twice does not double its rows."""
        table = next(each for each in self._describing(rows) if dimension in each.dimensions)
        name, value = f"{label.removeprefix('row_')}s", self._dimension(table, dimension)
        columns = [f"{self._unit_of(table)} AS {name}_unit", f"MIN({value}) AS {label}"]
        return self.step(name, select(columns, relation_of(table), group_by=1))

    def _marked_segment(self) -> str:
        if not self.only_in:
            return "row_segment"
        segment = labelled("row_segment")
        names = dict.fromkeys(form for name in self.only_in[1] for form in _forms_of(name))
        places = ", ".join(f"LOWER({self.text(each)})" for each in names)
        marked = exp.DPipe(this=exp.Literal.string(ELSEWHERE), expression=exp.var(segment))
        return (
            f"CASE WHEN LOWER({labelled('row_place')}) IN ({places}) THEN {segment}\n"
            f"            ELSE {marked.sql(self.dialect)} END AS row_segment"
        )


def _forms_of(name: str) -> list[str]:
    """Some databases give `true` as 1, and some change the case of English letters only."""
    if not name.isascii():
        return [name, name.lower(), name.title(), name.upper()]
    return [name, _ALSO_WRITTEN.get(name.lower(), name)]


def _dropped_by(table: RawTable) -> str:
    """A unit that the table does not list is kept."""
    unit, kept = enclosed(str(table.unit)), enclosed(str(table.where))
    dropped = [f"{unit} IS NOT NULL", f"NOT COALESCE({kept}, FALSE)"]
    return select([f"{unit} AS dropped_unit"], relation_of(table), dropped)
