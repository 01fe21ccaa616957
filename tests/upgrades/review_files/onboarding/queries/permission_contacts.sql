-- Support tickets about permissions, by the day they were opened. A merged ticket is a duplicate.
SELECT
    local_day(opened_at) AS day,
    COUNT(*) AS value
FROM support_tickets
WHERE opened_at >= :start_utc
  AND opened_at < :end_utc
  AND topic = 'permissions'
  AND status <> 'merged'
GROUP BY day
ORDER BY day
