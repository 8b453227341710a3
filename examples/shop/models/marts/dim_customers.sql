with history as (
    select customer_id, max(order_date) as last_order_date, count(*) as orders, sum(revenue) as lifetime_value
    from {{ ref('fct_orders') }}
    group by customer_id
)

select
    customers.*,
    history.last_order_date,
    coalesce(history.orders, 0) as orders,
    coalesce(history.lifetime_value, 0) as lifetime_value
from {{ ref('stg_customers') }} as customers
left join history using (customer_id)
