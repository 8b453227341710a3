select
    shipments.shipment_id,
    shipments.order_id,
    shipments.carrier,
    shipments.shipped_on - orders.order_date as days_to_ship,
    shipments.delivered_on - shipments.shipped_on as days_in_transit
from {{ ref('stg_shipments') }} as shipments
join {{ ref('stg_orders') }} as orders using (order_id)
