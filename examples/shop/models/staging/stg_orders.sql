select
    id as order_id,
    user_id as customer_id,
    placed_on as order_date,
    status,
    campaign_id
from {{ source('raw', 'orders') }}
