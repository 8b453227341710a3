select
    carrier,
    count(*) as shipments,
    avg(days_in_transit) as average_days
from {{ ref('fct_shipments') }}
group by carrier
