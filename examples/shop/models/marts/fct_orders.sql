with totals as (
    select order_id, sum(revenue) as revenue, sum(cost) as cost
    from {{ ref('int_priced_items') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.order_date,
    orders.campaign_id,
    totals.revenue,
    totals.revenue - totals.cost as margin,
    coalesce(payments.paid, 0) as paid,
    coalesce(payments.refunded, 0) as refunded
from {{ ref('stg_orders') }} as orders
join totals using (order_id)
left join {{ ref('int_order_payments') }} as payments using (order_id)
where orders.status <> 'cancelled'
