"""What a query does with a file's columns, as far as that decides how the file is read."""

from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from impact_review.queries.statement import Statement

_COMPUTES = (
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round, exp.AggFunc),
    *(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Is, exp.Order),
)
_TELLS_APART = (exp.Group, exp.EQ, exp.NEQ, exp.In, exp.Distinct)


@dataclass(frozen=True)
class Usage:
    """Names are lower-cased. The default is that of a query for everything."""

    # Every name that could be a column's.
    names: frozenset[str] = frozenset()
    # Whether it also reads columns that it does not name.
    reads_all: bool = True
    # The columns by whose values it tells rows apart.
    labels: frozenset[str] = frozenset()
    # Whether it turns columns into rows by itself.
    unpivots: bool = False

    @classmethod
    def of(cls, statement: Statement) -> Self:
        query = statement.shape.query
        names = frozenset(each.name.lower() for each in query.find_all(exp.Identifier))
        unpivots = query.find(exp.Pivot, exp.Columns, exp.PositionalColumn) is not None
        return cls(names, statement.columns is None, _labels(query), unpivots)

    def wants(self, name: str) -> bool:
        return bool(name) and (self.reads_all or name.lower() in self.names)


def _labels(query: exp.Query) -> frozenset[str]:
    """A column is followed through each name that the query gives it."""
    labels = {"segment", "variant"}
    while True:
        found = {it.name.lower() for it in query.find_all(exp.Column) if _is_a_label(it, labels)}
        if found <= labels:
            return frozenset(labels)
        labels |= found


def _is_a_label(column: exp.Column, labels: set[str]) -> bool:
    use = column.find_ancestor(*_COMPUTES, *_TELLS_APART, exp.Where, exp.Select)
    if isinstance(use, exp.Select):
        alias = column.find_ancestor(exp.Alias, exp.Select)
        is_named_as_one = isinstance(alias, exp.Alias) and alias.alias.lower() in labels
        return is_named_as_one or bool(use.args.get("group"))
    # As in `amount <> 0`.
    with_a_whole_number = isinstance(use, exp.Binary) and use.right.is_int
    return isinstance(use, _TELLS_APART) and not with_a_whole_number
