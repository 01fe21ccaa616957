"""Reading CSV, TSV, Excel and Parquet files into DuckDB tables."""
