-- Each day's 95th percentile: the shortest time that 95% of its requests stayed within.
WITH ranked AS (
    SELECT
        local_day(started_at) AS day,
        duration_ms,
        CUME_DIST() OVER (PARTITION BY local_day(started_at) ORDER BY duration_ms) AS share_within
    FROM requests
    WHERE datetime(started_at) >= :start_utc AND datetime(started_at) < :end_utc
)
SELECT day, MIN(duration_ms) AS value
FROM ranked
WHERE share_within >= 0.95
GROUP BY day
