-- Of each day's new users, how many activated on that day or the six after it.
WITH signups AS (
    SELECT id, local_day(created_at) AS day
    FROM users
    WHERE datetime(created_at) >= :start_utc AND datetime(created_at) < :end_utc
)
SELECT
    signups.day,
    COUNT(DISTINCT events.user_id) AS numerator,
    COUNT(DISTINCT signups.id) AS denominator
FROM signups
LEFT JOIN events
    ON events.user_id = signups.id
    AND events.name = 'activated'
    AND local_day(events.occurred_at) <= date(signups.day, '+6 days')
GROUP BY signups.day
