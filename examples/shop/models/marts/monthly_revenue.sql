select
    date_trunc('month', order_date) as month,
    sum(revenue) as revenue,
    sum(margin) / sum(revenue) as margin_rate
from {{ ref('daily_revenue') }}
group by 1
