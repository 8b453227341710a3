exposures:
  - name: revenue_dashboard
    label: Revenue
    type: dashboard
    owner: {name: finance}
    depends_on:
      - ref('daily_revenue')
      - ref('monthly_revenue')
      - ref('payment_mix')
  - name: month_end_close
    label: Month-end close
    type: analysis
    owner: {name: finance}
    depends_on:
      - ref('cash_movements')
  - name: range_review
    label: Range review
    type: dashboard
    owner: {name: merchandising}
    depends_on:
      - ref('product_sales')
      - ref('best_sellers')
  - name: delivery_dashboard
    label: Delivery times
    type: dashboard
    owner: {name: logistics}
    depends_on:
      - ref('carrier_performance')
      - ref('late_deliveries')
  - name: growth_dashboard
    label: Growth
    type: dashboard
    owner: {name: marketing}
    depends_on:
      - ref('campaign_returns')
      - ref('country_sales')
  - name: churn_model
    label: Churn model
    type: ml
    owner: {name: data-science}
    depends_on:
      - ref('dim_customers')
