SELECT * FROM {{ source('raw', 'orders') }}
