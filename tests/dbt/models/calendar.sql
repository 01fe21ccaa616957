SELECT range::date AS date_day FROM range(DATE '2026-05-01', DATE '2026-07-01', INTERVAL 1 DAY)
