-- What each day's new users spent on that day and the six after it. Those who spent nothing count.
WITH signups AS (
    SELECT id, CAST(created_at AS date) AS day
    FROM users
    WHERE created_at >= :start_utc AND created_at < :end_utc
),
spending AS (
    SELECT signups.day, COALESCE(SUM(orders.amount), 0) AS spent
    FROM signups
    LEFT JOIN orders
        ON orders.user_id = signups.id
        AND CAST(orders.ordered_at AS date) <= signups.day + 6
    GROUP BY signups.id, signups.day
)
SELECT
    day,
    SUM(spent) AS numerator,
    COUNT(*) AS denominator,
    SUM(spent * spent) AS sum_squares
FROM spending
GROUP BY day
