SELECT 2 AS version
