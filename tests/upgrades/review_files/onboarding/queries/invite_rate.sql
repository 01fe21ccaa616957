-- Of the workspaces created each day, how many invited a teammate on that day or the six after it.
WITH signups AS (
    SELECT id, local_day(created_at) AS day
    FROM workspaces
    WHERE created_at >= :start_utc
      AND created_at < :end_utc
      AND NOT is_internal
),

first_invites AS (
    SELECT events.workspace_id, local_day(MIN(events.occurred_at)) AS day
    FROM signups
    JOIN events ON events.workspace_id = signups.id
    WHERE events.name = 'invite_sent'
    GROUP BY events.workspace_id
)

SELECT
    signups.day,
    COUNT(CASE WHEN first_invites.day <= date(signups.day, '+6 days') THEN 1 END) AS numerator,
    COUNT(*) AS denominator
FROM signups
LEFT JOIN first_invites ON first_invites.workspace_id = signups.id
GROUP BY signups.day
ORDER BY signups.day
