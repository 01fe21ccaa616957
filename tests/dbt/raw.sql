-- Made-up orders for 1 to 6 June 2026. Day d has 4d of them, numbered from 1. Order n costs 10n.
-- Odd ones are from Oslo, every fourth is cancelled, and the first d - 1 are direct.
CREATE SCHEMA raw;

CREATE TABLE raw.stores AS FROM (VALUES (1, 'Oslo'), (0, 'Lima')) AS stores (id, city);

CREATE TABLE raw.orders AS
SELECT 100 * d + n AS id,
       make_timestamp(2026, 6, d, n - 1, 30, 0) AS ordered_at,
       n % 2 AS store_id,
       10 * n AS amount,
       n % 4 = 0 AS is_cancelled,
       n < d AS is_direct
FROM range(1, 7) AS days (d), range(1, 25) AS orders (n)
WHERE n <= 4 * d;
