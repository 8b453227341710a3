select
    id as order_item_id,
    order_id,
    product_id,
    quantity,
    discount_cents / 100.0 as discount
from {{ source('raw', 'order_items') }}
