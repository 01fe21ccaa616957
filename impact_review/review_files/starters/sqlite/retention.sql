-- Of each day's new users, how many did anything 7 to 13 days later.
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
    AND local_day(events.occurred_at) BETWEEN date(signups.day, '+7 days') AND date(signups.day, '+13 days')
GROUP BY signups.day
