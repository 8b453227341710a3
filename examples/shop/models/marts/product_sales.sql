select
    products.product_name,
    products.category,
    sum(items.quantity) as units,
    sum(items.revenue) as revenue
from {{ ref('fct_order_items') }} as items
join {{ ref('dim_products') }} as products using (product_id)
group by all
