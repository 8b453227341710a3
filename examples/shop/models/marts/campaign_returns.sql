select
    campaign_name,
    channel,
    budget,
    (select sum(margin) from {{ ref('fct_orders') }} as orders where orders.campaign_id = campaigns.campaign_id) as margin
from {{ ref('stg_campaigns') }} as campaigns
