"""What a query's syntax tree says about the rows that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

_LONGER_THAN_A_DAY = ("week", "isoweek", "month", "quarter", "year")
_ADDS_UP = (exp.Sum, exp.Count, exp.CountIf, exp.ApproxDistinct, exp.AnyValue)
_WRAPPERS = (exp.Cast, exp.Paren, exp.Coalesce, exp.Round, exp.Date)
_INEQUALITIES = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_READS_THE_CLOCK = (exp.CurrentDate, exp.CurrentTimestamp, exp.Localtimestamp, exp.UtcTimestamp)


@dataclass(frozen=True)
class Shape:
    """Parameters stand in the tree as columns, with an underscore before their names."""

    query: exp.Query

    @cached_property
    def limits(self) -> dict[bool, set[int | None]]:
        """The result's limits under True, and subqueries' under False. None is no plain number."""
        found: dict[bool, set[int | None]] = {True: set(), False: set()}
        for node in self.query.find_all(exp.Limit, exp.Fetch, exp.Offset):
            count = node.args.get("count") or node.expression or exp.Literal.number(1)
            if count.name.lower() not in ("all", "0"):
                outer = node.parent in (self.query, self.query.unnest())
                plain = count.is_int and not isinstance(node, exp.Offset)
                found[outer].add(int(count.to_py()) if plain else None)
        return found

    @cached_property
    def has_subtotals(self) -> bool:
        return bool(self.query.find(exp.Rollup, exp.Cube, exp.GroupingSets))

    @cached_property
    def period(self) -> str | None:
        """Such as "week", where `day` is truncated to one."""
        for source in self._sources("day"):
            if isinstance(source, exp.DateTrunc | exp.TimestampTrunc):
                unit = source.text("unit").lower()
                return unit if unit in _LONGER_THAN_A_DAY else None
        return None

    @cached_property
    def value_is_a_sum(self) -> bool | None:
        """False for an average, an extreme or a ratio. None where the SQL does not show it."""
        for source in self._sources("value"):
            quotients = source.find_all(exp.Div, exp.SafeDivide)
            if any(each.expression.find(exp.Column, exp.Count) for each in quotients):
                return False
            if aggregates := list(source.find_all(exp.AggFunc, exp.WithinGroup)):
                return all(isinstance(each, _ADDS_UP) for each in aggregates)
        return None

    @cached_property
    def value_names(self) -> str:
        """The columns that `value` is read from."""
        return " ".join(
            each.name for each in self._sources("value") if isinstance(each, exp.Column)
        )

    @cached_property
    def value_is_a_running_total(self) -> bool:
        for source in self._sources("value"):
            if isinstance(source, exp.Window) and isinstance(source.this, exp.Sum | exp.Count):
                frame = source.args.get("spec")
                unbounded = not frame or str(frame.args.get("start")).upper() == "UNBOUNDED"
                return bool(source.args.get("order")) and unbounded
            if isinstance(source, exp.PropertyEQ):  # MySQL's `@total := @total + n`.
                return bool(source.expression.find(exp.Parameter))
        return False

    @cached_property
    def numerator_is_an_average(self) -> bool:
        """Unless the denominator is a constant, which makes the figure an average of the days."""
        averages = (exp.Avg, exp.Median, exp.PercentileCont, exp.PercentileDisc)
        return any(
            each.find(*averages) and not each.find(exp.Mul) for each in self._sources("numerator")
        ) and not any(each.is_number for each in self._sources("denominator"))

    @cached_property
    def counts_everyone_each_day(self) -> bool:
        """The denominator is a group's size: counted apart from the days, or crossed with them."""
        for source in self._sources("denominator", (exp.Max, exp.Min, exp.AnyValue)):
            if isinstance(source, exp.Count) and (select := source.parent_select):
                group = select.args.get("group")
                if group and (_is_by_variant_alone(select, group) or _crosses_days(select, source)):
                    return True
        return False

    @cached_property
    def reads_no_data(self) -> bool:
        """It reads no table, and is not a constant: it comes from the clock or a parameter."""
        moving = self.query.find(exp.Column, exp.Anonymous, *_READS_THE_CLOCK) or any(
            each.name == "now" for each in self.query.find_all(exp.Literal)
        )
        return bool(moving) and not self.query.find(exp.Table)

    @cached_property
    def has_a_lag(self) -> bool:
        subtracts = self.query.find(exp.Sub, exp.DateSub, exp.Neg)
        return bool(subtracts) or any(
            each.name.startswith("-") for each in self.query.find_all(exp.Literal)
        )

    def _sources(
        self, name: str, picked_with: tuple[type[exp.Expr], ...] = ()
    ) -> Iterator[exp.Expr]:
        """What a column is computed from, outermost first, followed by name through subqueries."""
        aliases = [*self.query.find_all(exp.Alias)]
        wanted = [name]
        for each in wanted:
            for alias in (it for it in aliases if it.alias.lower() == each):
                source = alias.this
                while isinstance(source, _WRAPPERS):
                    source = source.this or exp.Null()
                yield source
                # A figure that is the same on each of a group's rows is often picked with max().
                column = source.this if isinstance(source, picked_with) else source
                if isinstance(column, exp.Column) and column.name.lower() not in wanted:
                    wanted.append(column.name.lower())


def _is_by_variant_alone(select: exp.Select, group: exp.Group) -> bool:
    labels = [each.alias_or_name.lower() for each in select.selects if not each.find(exp.AggFunc)]
    return (
        labels == ["variant"] and "day" not in select.named_selects and len(group.expressions) < 2
    )


def _crosses_days(select: exp.Select, count: exp.Count) -> bool:
    """The days and the units are two tables, tied by nothing more than `day >= entered_at`."""
    tables = {it.alias_or_name.lower(): _tables_in(it) for it in select.selects}
    day, variant = tables.get("day", set()), tables.get("variant", set())
    if len(both := day | variant) != 2 or "" in both or day & variant or not (day and variant):
        return False
    joins = [each for each in select.args.get("joins", ()) if each.alias_or_name.lower() in both]
    if not (joins and _tables_in(count) <= variant):
        return False
    join = joins[-1]
    # A later inner join may tie the two, as when a grid of days and variants is filled.
    later = select.args["joins"][(join.index or 0) + 1 :]
    if join.args.get("using") or join.method or any(not each.side for each in later):
        return False
    clauses = (each for each in (join.args.get("on"), select.args.get("where")) if each)
    conditions = (each for clause in clauses for each in clause.find_all(exp.Predicate))
    ties = [each for each in conditions if len(_tables_in(each)) > 1]
    return len(ties) <= 1 and all(isinstance(each, _INEQUALITIES) for each in ties)


def _tables_in(node: exp.Expr) -> set[str]:
    """A column that names no table gives "". Parameters give nothing."""
    columns = node.find_all(exp.Column)
    return {each.table.lower() for each in columns if not each.name.startswith("_")}
