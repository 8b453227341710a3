select
    id as customer_id,
    lower(email) as email,
    country,
    signed_up_on,
    marketing_opt_in
from {{ source('raw', 'users') }}
where not is_test
