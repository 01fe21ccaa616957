"""Redshift as a source."""

from sqlalchemy import URL

from impact_review.queries.databases.warehouse import WarehouseSession
from impact_review.queries.session import Options


class RedshiftSession(WarehouseSession):
    dialect = "redshift"
    instant = "'{}+00:00'::timestamptz"
    setup = ("SET timezone TO 'UTC'", "SET statement_timeout TO {seconds}000")

    def _connect(self, url: URL, options: Options) -> None:
        super()._connect(url, options)
        # Amazon's own driver has no such switch.
        if url.get_driver_name() == "psycopg2":
            self._driver_connection.readonly = True
