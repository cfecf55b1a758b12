"""Results beside the user's own columns, as CSV, xlsx or Parquet."""
