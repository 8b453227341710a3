select
    id as campaign_id,
    name as campaign_name,
    channel,
    budget_cents / 100.0 as budget
from {{ source('raw', 'campaigns') }}
