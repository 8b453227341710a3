# The seeds stand in for a loader: run `dbt seed` before `dbt run`.
sources:
  - name: raw
    meta: {owner: data-platform}
    tables:
      - name: users
        description: Accounts, copied nightly from the storefront.
      - name: products
        description: The catalogue.
      - name: orders
        description: One row an order, copied nightly from the storefront.
      - name: order_items
        description: One row for each product in an order.
      - name: payments
        description: From the payment provider.
      - name: shipments
        description: From the carriers.
      - name: campaigns
        description: Kept by marketing.
