select
    order_id,
    sum(amount) filter (where state = 'captured') as paid,
    sum(amount) filter (where state = 'refunded') as refunded
from {{ ref('stg_payments') }}
group by order_id
