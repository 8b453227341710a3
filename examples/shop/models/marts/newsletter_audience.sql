select
    email,
    country,
    last_order_date
from {{ ref('dim_customers') }}
where marketing_opt_in
