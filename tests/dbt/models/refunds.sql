SELECT * FROM {{ ref('orders') }} WHERE is_cancelled
