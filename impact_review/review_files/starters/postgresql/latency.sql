-- Each day's 95th percentile: the shortest time that 95% of its requests stayed within.
SELECT
    CAST(started_at AS date) AS day,
    PERCENTILE_DISC(0.95) WITHIN GROUP (ORDER BY duration_ms) AS value
FROM requests
WHERE started_at >= :start_utc AND started_at < :end_utc
GROUP BY 1
