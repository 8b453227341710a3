select
    items.order_item_id,
    items.order_id,
    items.product_id,
    items.quantity,
    items.quantity * products.price - items.discount as revenue,
    items.quantity * products.cost as cost
from {{ ref('stg_order_items') }} as items
join {{ ref('stg_products') }} as products using (product_id)
