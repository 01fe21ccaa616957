SELECT * FROM {{ ref('orders') }} WHERE NOT is_cancelled
