"""Reading CSV, TSV and Parquet files into DuckDB tables."""
