SELECT 3 AS version
