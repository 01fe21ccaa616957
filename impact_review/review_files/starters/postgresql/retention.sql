-- Of each day's new users, how many did anything 7 to 13 days later.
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
    AND CAST(events.occurred_at AS date) BETWEEN signups.day + 7 AND signups.day + 13
GROUP BY signups.day
