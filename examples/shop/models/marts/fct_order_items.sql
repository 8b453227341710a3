select * from {{ ref('int_priced_items') }}
