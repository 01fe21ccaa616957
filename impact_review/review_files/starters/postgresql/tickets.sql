-- Support tickets, by the day they were opened.
SELECT CAST(opened_at AS date) AS day, COUNT(*) AS value
FROM tickets
WHERE opened_at >= :start_utc AND opened_at < :end_utc
GROUP BY 1
