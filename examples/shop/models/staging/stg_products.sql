select
    id as product_id,
    title as product_name,
    category,
    price_cents / 100.0 as price,
    cost_cents / 100.0 as cost
from {{ source('raw', 'products') }}
