models:
  - name: dim_products
    description: One row a product.
    config:
      meta: {owner: merchandising}
  - name: fct_order_items
    description: One row for each product in an order, priced.
    config:
      meta: {owner: merchandising}
  - name: product_sales
    description: Units and revenue by product.
    config:
      meta: {owner: merchandising}
  - name: best_sellers
    description: Each category's most sold product.
    config:
      meta: {owner: merchandising}
  - name: fct_orders
    description: One row for each order that was not cancelled.
    config:
      meta: {owner: finance}
  - name: daily_revenue
    description: Revenue and margin by day.
    config:
      meta: {owner: finance}
  - name: monthly_revenue
    description: Revenue and margin rate by month.
    config:
      meta: {owner: finance}
  - name: cash_movements
    description: Payments in and refunds out.
    config:
      meta: {owner: finance}
  - name: payment_mix
    description: Captured payments by method.
    config:
      meta: {owner: finance}
  - name: fct_shipments
    description: One row a shipment, with its durations.
    config:
      meta: {owner: logistics}
  - name: carrier_performance
    description: Days in transit by carrier.
    config:
      meta: {owner: logistics}
  - name: late_deliveries
    description: Orders that took more than five days.
    config:
      meta: {owner: logistics}
  - name: dim_customers
    description: One row a customer, with their order history.
    config:
      meta: {owner: marketing}
      tags: [pii]
  - name: campaign_returns
    description: Each campaign's budget and the margin of its orders.
    config:
      meta: {owner: marketing}
  - name: country_sales
    description: Customers and revenue by country.
    config:
      meta: {owner: marketing}
  - name: newsletter_audience
    description: Customers who agreed to email.
    config:
      meta: {owner: marketing}
      tags: [pii]
