select
    id as shipment_id,
    order_id,
    carrier,
    shipped_on,
    delivered_on
from {{ source('raw', 'shipments') }}
