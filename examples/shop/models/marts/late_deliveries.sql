select
    order_id,
    carrier,
    days_to_ship + days_in_transit as days
from {{ ref('fct_shipments') }}
where days_to_ship + days_in_transit > 5
