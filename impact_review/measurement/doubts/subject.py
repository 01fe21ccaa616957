"""What the checks look at: a metric's SQL and its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.series import Floats, day_offsets
from impact_review.queries.errors import QueryRefused
from impact_review.queries.shape import Shape
from impact_review.queries.statement import inspect_sql


@dataclass(frozen=True)
class Subject:
    daily: Daily

    @property
    def before_launch(self) -> bool:
        return not len(self.daily.windows.live)

    @cached_property
    def shape(self) -> Shape:
        return self.shape_of(self.daily.metric.sql)

    def shape_of(self, sql: str) -> Shape:
        params = self.daily.plan.params_of(self.daily.metric)
        try:
            return inspect_sql(sql, self.daily.receipt.dialect, params).shape
        except QueryRefused:  # Rows that did not come from this SQL, as in `doctor`'s sample.
            return inspect_sql("SELECT 1", None).shape

    @cached_property
    def segments(self) -> dict[str, Floats]:
        """Each segment's daily value or, for a share or a mean, its units."""
        return self.amounts_by("segment", self.daily.frame)

    def amounts_by(self, label: str, rows: pd.DataFrame) -> dict[str, Floats]:
        if label not in self.daily.receipt.columns:
            return {}
        codes, names = pd.factorize(rows[label])
        amounts = rows["denominator" if self.daily.metric.is_ratio else "value"].to_numpy(float)
        length = len(self.daily.span)
        cells = codes * length + day_offsets(rows, self.daily.span)
        table = np.bincount(cells, np.nan_to_num(amounts), minlength=len(names) * length)
        return dict(zip(names, table.astype(float).reshape(-1, length), strict=True))
