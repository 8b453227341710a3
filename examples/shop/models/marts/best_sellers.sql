select
    category,
    product_name,
    units
from {{ ref('product_sales') }}
qualify rank() over (partition by category order by units desc) = 1
