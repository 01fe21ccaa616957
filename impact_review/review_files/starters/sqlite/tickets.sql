-- Support tickets, by the day they were opened.
SELECT local_day(opened_at) AS day, COUNT(*) AS value
FROM tickets
WHERE datetime(opened_at) >= :start_utc AND datetime(opened_at) < :end_utc
GROUP BY 1
