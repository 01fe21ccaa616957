SELECT * FROM {{ source('raw', 'stores') }}
