-- Of each day's new users, how many activated on that day or the six after it.
WITH signups AS (
    SELECT id, CAST(created_at AS date) AS day
    FROM users
    WHERE created_at >= :start_utc AND created_at < :end_utc
)
SELECT
    signups.day,
    COUNT(DISTINCT events.user_id) AS numerator,
    COUNT(DISTINCT signups.id) AS denominator
FROM signups
LEFT JOIN events
    ON events.user_id = signups.id
    AND events.name = 'activated'
    AND CAST(events.occurred_at AS date) <= signups.day + 6
GROUP BY signups.day
