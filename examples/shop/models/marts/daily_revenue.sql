select
    order_date,
    count(*) as orders,
    sum(revenue) as revenue,
    sum(margin) as margin
from {{ ref('fct_orders') }}
group by order_date
