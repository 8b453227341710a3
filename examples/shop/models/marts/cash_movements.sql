select order_date, 'payment' as kind, paid as amount from {{ ref('fct_orders') }} where paid > 0
union all
select order_date, 'refund', -refunded from {{ ref('fct_orders') }} where refunded > 0
