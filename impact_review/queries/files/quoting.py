"""A file's own words in DuckDB's SQL, where they stay words."""

from sqlglot import exp


def identifier(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def literal(text: str) -> str:
    return exp.Literal.string(text).sql("duckdb")
