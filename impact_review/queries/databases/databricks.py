"""Databricks as a source."""

import re

from impact_review.database_urls import LOST_SESSION
from impact_review.queries.databases.general import causes
from impact_review.queries.databases.warehouse import WarehouseSession


class DatabricksSession(WarehouseSession):
    dialect = "databricks"
    instant = "TIMESTAMP '{}Z'"
    setup = ("SET TIME ZONE 'UTC'", "SET STATEMENT_TIMEOUT = {seconds}")

    def is_outage(self, error: Exception) -> bool:
        # The driver's class for a request that failed, as opposed to a statement.
        classes = {kind.__name__ for each in causes(error) for kind in type(each).__mro__}
        # A warehouse that is starting or stopping says so only in words, as if the SQL had failed.
        lost_session = re.search(LOST_SESSION, self.explain(error).lower())
        return "RequestError" in classes or bool(lost_session) or super().is_outage(error)
