"""Pull requests to the sample project. An edit's group says what DuckDB does with it, and the tests hold it to that."""

import random
import re
from typing import NamedTuple

from tests.support.projects import Shop


class Edit(NamedTuple):
    head: Shop
    finds: str = ""  # changes that must be reported, as "model KIND column, ..."
    spares: str = ""  # models downstream that use nothing that changed
    base: Shop | None = None  # if it is not the sample as it stands


def _with_macro(body):
    macro = f"{{% macro euros(cents) %}}{body}{{% endmacro %}}"
    shop = Shop().add("euros", macro, "macros")
    shop.replace("stg_payments", "amount_cents / 100.0", "{{ euros('amount_cents') }}")
    return shop.replace("stg_campaigns", "budget_cents / 100.0", "{{ euros('budget_cents') }}")


def _with_reader(sql):
    return Shop().add("reader", sql)


def _with_accounts():
    return Shop().add("accounts", Shop().text("users").replace(",DE,", ",FR,"), "seeds")


def _swap_price_and_cost(shop):
    price, cost = "price_cents / 100.0 as price", "cost_cents / 100.0 as cost"
    return shop.replace("stg_products", f"{price},\n    {cost}", f"{cost},\n    {price}")


def _add_column(shop, model, column):
    return shop.replace(model, "\nfrom ", f",\n    {column}\nfrom ")


def _each_model(change):
    shop = Shop()
    for path, text in shop.files.items():
        if path.endswith(".sql"):
            shop.files[path] = change(text)
    return shop


def _in_capitals(sql):
    return re.sub(r"\{\{.*?\}\}|'.*?'|(\w+)", lambda word: word[0].upper() if word[1] else word[0], sql)


_UNION_WITH_STAR = "select * from {{ ref('stg_products') }} union all select 0, 'Gift card', 'other', 25, 0"
_POSITIONAL_NAMES = "select sum(d) as total from {{ ref('dim_products') }} as products(a, b, c, d, e)"
_UNQUALIFIED = "select carrier, status from {{ ref('stg_shipments') }} join {{ ref('stg_orders') }} using (order_id)"
_NATURAL_JOIN = "select carrier, order_date from {{ ref('stg_shipments') }} natural join {{ ref('stg_orders') }}"
_BY_TABLE_NAME = "select carrier from shop.marts.late_deliveries -- depends_on: {{ ref('monthly_revenue') }}"
_STAR_EXCLUDE = "select * exclude (signed_up_on) from {{ ref('dim_customers') }}"
_DISTINCT_STAR = "select count(*) as kinds from (select distinct * from {{ ref('kinds') }})"


def _with_union(columns):
    orders = "{{ ref('fct_orders') }}"
    return _with_reader(f"select paid, refunded from {orders} union all select {columns} from {orders}")


def _with_distinct_star(columns):
    return _with_reader(_DISTINCT_STAR).add("kinds", f"select {columns} from {{{{ ref('stg_payments') }}}}")


BREAKING = {
    "a model leaves a column out of its grouping": Edit(_add_column(Shop(), "payment_mix", "order_id")),
    "a filtered column is renamed": Edit(
        Shop().replace("stg_orders", "status,", "status as state,"), "stg_orders COLUMN_RENAMED status"
    ),
    "a join key is renamed": Edit(Shop().replace("stg_shipments", "    order_id,", "    order_id as order_key,")),
    "a column is dropped above a star": Edit(
        Shop().replace("stg_products", "    category,\n", ""), "stg_products COLUMN_REMOVED category"
    ),
    "a column is dropped above a qualified star": Edit(Shop().replace("stg_customers", "    country,\n", "")),
    "an ephemeral model loses its input": Edit(Shop().replace("stg_order_items", "as discount", "as rebate")),
    "an ephemeral model renames a column": Edit(Shop().replace("int_priced_items", "as revenue", "as sales")),
    "a correlated subquery loses its key": Edit(Shop().replace("fct_orders", "    orders.campaign_id,\n", "")),
    "one side of a union loses a column": Edit(Shop().replace("fct_orders", "as refunded", "as returned")),
    "a new model has a typo": Edit(
        _with_reader("select order_id, revenu from {{ ref('fct_orders') }}"), "reader ADDED"
    ),
    "a new model has a typo behind a star": Edit(
        _with_reader("with p as (select * from {{ ref('dim_products') }}) select title from p")
    ),
    "an edited model has a typo in its filter": Edit(Shop().replace("payment_mix", "where state", "where status")),
    "a staging model names what its source lacks": Edit(Shop().replace("stg_orders", "placed_on", "placed_at")),
    "a model names an alias that it lacks": Edit(Shop().replace("fct_shipments", "as orders using", "as o using")),
    "an added column makes a name ambiguous": Edit(
        _add_column(_with_reader(_UNQUALIFIED), "stg_shipments", "'sent' as status"),
        "stg_shipments COLUMN_ADDED status",
        base=_with_reader(_UNQUALIFIED),
    ),
    "an added column makes a union uneven": Edit(
        _add_column(_with_reader(_UNION_WITH_STAR), "stg_products", "1 as pack"), base=_with_reader(_UNION_WITH_STAR)
    ),
    "an edit makes its own union uneven": Edit(Shop().replace("cash_movements", "as amount", "as amount, order_id")),
    "an excluded column is dropped": Edit(
        _with_reader(_STAR_EXCLUDE).replace("stg_customers", "    signed_up_on,\n", ""),
        base=_with_reader(_STAR_EXCLUDE),
    ),
    "a model is deleted under a reader that names its table": Edit(
        _with_reader(_BY_TABLE_NAME).delete("late_deliveries"),
        "late_deliveries REMOVED",
        base=_with_reader(_BY_TABLE_NAME),
    ),
    "a ref points at a model with other columns": Edit(
        Shop().replace("country_sales", "dim_customers", "stg_customers")
    ),
    "only one of two readers is mended": Edit(
        Shop()
        .replace("fct_shipments", "as days_in_transit", "as transit_days")
        .replace("carrier_performance", "days_in_transit", "transit_days")
    ),
    "a column is renamed, a filter changed and a model deleted": Edit(
        Shop()
        .replace("stg_payments", "as payment_method", "as method")
        .replace("stg_customers", "not is_test", "country = 'DE'")
        .delete("best_sellers"),
        "stg_payments COLUMN_RENAMED payment_method, stg_customers ROW_LOGIC_CHANGED, best_sellers REMOVED",
    ),
}

# These change a shape, a name or a place, and still build.
MENDED = {
    "a renamed column's reader is mended": Edit(
        Shop().replace("stg_orders", "status,", "status as state,").replace("fct_orders", ".status", ".state"),
        "stg_orders COLUMN_RENAMED status",
        spares="fct_shipments",
    ),
    "a reader below a star is mended": Edit(
        Shop()
        .replace("stg_products", "as product_name", "as title")
        .replace("product_sales", "products.product_name", "products.title as product_name")
    ),
    "an ephemeral reader is mended": Edit(
        Shop().replace("stg_order_items", "as discount", "as rebate").replace("int_priced_items", "discount", "rebate")
    ),
    "a column goes with its only use": Edit(
        Shop().replace("stg_campaigns", "    channel,\n", "").replace("campaign_returns", "    channel,\n", ""),
        "stg_campaigns COLUMN_REMOVED channel, campaign_returns COLUMN_REMOVED channel",
    ),
    "an unused column is dropped": Edit(
        Shop().replace("stg_payments", "    id as payment_id,\n", ""),
        "stg_payments COLUMN_REMOVED payment_id",
        spares="payment_mix fct_orders",
    ),
    "a column that only a star reads is dropped": Edit(
        Shop().replace("stg_customers", "    signed_up_on,\n", ""), spares="country_sales newsletter_audience"
    ),
    "a column is added and used, though the catalog lacks it": Edit(
        _add_column(_add_column(Shop(), "stg_customers", "is_test"), "newsletter_audience", "is_test"),
        "stg_customers COLUMN_ADDED is_test",
        spares="country_sales",
    ),
    "a model is added on another new one": Edit(
        _with_reader("select total from {{ ref('totals') }}").add(
            "totals", "select sum(paid) as total from {{ ref('fct_orders') }}"
        ),
        "reader ADDED, totals ADDED",
        spares="fct_orders",
    ),
    "a model is renamed": Edit(Shop().rename("fct_shipments", "shipping"), "fct_shipments RENAMED"),
    "a model moves to another schema": Edit(Shop().configure("dim_products", schema="core"), "dim_products MOVED"),
    "a model gets an alias": Edit(Shop().configure("stg_orders", alias="orders"), "stg_orders MOVED"),
    "a view becomes a table": Edit(
        Shop().configure("stg_payments", materialized="table"), "stg_payments MATERIALIZATION_CHANGED"
    ),
    "a table becomes ephemeral": Edit(
        Shop().configure("dim_products", materialized="ephemeral"), "dim_products MATERIALIZATION_CHANGED"
    ),
    "an ephemeral model becomes a table": Edit(
        Shop().configure("int_priced_items", materialized="table"), "int_priced_items MATERIALIZATION_CHANGED"
    ),
    "a model is deleted and its reader repointed": Edit(
        Shop().delete("dim_products").replace("product_sales", "dim_products", "stg_products"), "dim_products REMOVED"
    ),
}

# These build, and change the rows of some table.
LOGIC = {
    "a filter changes": Edit(
        Shop().replace("fct_orders", "<> 'cancelled'", "= 'delivered'"), "fct_orders ROW_LOGIC_CHANGED"
    ),
    "a literal changes only its case": Edit(Shop().replace("payment_mix", "'captured'", "'CAPTURED'")),
    "a join becomes inner": Edit(
        Shop().replace("dim_customers", "left join", "join"), "dim_customers ROW_LOGIC_CHANGED"
    ),
    "a grouping changes": Edit(Shop().replace("payment_mix", "by payment_method", "by payment_method, order_id")),
    "a window's order changes": Edit(Shop().replace("best_sellers", "units desc", "units")),
    "a formula changes": Edit(
        Shop().replace("stg_products", "cost_cents / 100.0", "cost_cents / 90.0"),
        "stg_products COLUMN_LOGIC_CHANGED cost",
        spares="product_sales dim_customers cash_movements",
    ),
    "a formula changes in an ephemeral model": Edit(
        Shop().replace("int_order_payments", "state = 'refunded'", "state <> 'refunded'"),
        "int_order_payments COLUMN_LOGIC_CHANGED refunded",
        spares="daily_revenue",
    ),
    "a formula changes in a CTE": Edit(
        Shop().replace("dim_customers", "max(order_date)", "min(order_date)"),
        "dim_customers COLUMN_LOGIC_CHANGED last_order_date",
        spares="country_sales",
    ),
    "a column that others filter on changes": Edit(Shop().replace("stg_orders", "status,", "upper(status) as status,")),
    "two columns swap their names": Edit(
        Shop()
        .replace("stg_products", "as price", "as was_cost")
        .replace("stg_products", "as cost", "as price")
        .replace("stg_products", "as was_cost", "as cost")
    ),
    "a column is retyped": Edit(
        Shop().replace("stg_order_items", "    quantity,", "    quantity::double as quantity,"),
        "stg_order_items COLUMN_RETYPED quantity",
    ),
    "a macro changes": Edit(
        _with_macro("{{ cents }} / 110.0"),
        "stg_payments COLUMN_LOGIC_CHANGED amount, stg_campaigns COLUMN_LOGIC_CHANGED budget",
        spares="daily_revenue",
        base=_with_macro("{{ cents }} / 100.0"),
    ),
    "a seed changes": Edit(
        Shop().replace("products", "Kettle,kitchen,5200", "Kettle,living,9900"), "products WHOLLY_CHANGED"
    ),
    "a source points at another table": Edit(
        _with_accounts().replace("sources", "- name: users\n", "- name: users\n        identifier: accounts\n"),
        base=_with_accounts(),
    ),
    "columns are reordered above a union": Edit(
        _swap_price_and_cost(_with_reader(_UNION_WITH_STAR)),
        base=_with_reader(_UNION_WITH_STAR),
    ),
    "columns are reordered above a star and positional names": Edit(
        _swap_price_and_cost(_with_reader(_POSITIONAL_NAMES)), base=_with_reader(_POSITIONAL_NAMES)
    ),
    "one side of a union is reordered": Edit(
        _with_union("margin, revenue"),
        base=_with_union("revenue, margin"),
    ),
    "an added column joins a natural join": Edit(
        _add_column(_with_reader(_NATURAL_JOIN), "stg_shipments", "'placed' as status"),
        base=_with_reader(_NATURAL_JOIN),
    ),
    "an added column splits a distinct star": Edit(
        _with_distinct_star("state, payment_method"), base=_with_distinct_star("state")
    ),
}

COSMETIC = {
    "nothing changes": Edit(Shop()),
    "every model gets comments": Edit(_each_model(lambda sql: f"-- Reviewed.\n{{# Twice. #}}{sql}/* where false */\n")),
    "every model goes on one line": Edit(_each_model(lambda sql: " ".join(sql.split()))),
    "every model goes into capitals": Edit(_each_model(_in_capitals)),
    "a CTE is renamed": Edit(Shop().replace("dim_customers", "history", "past")),
    "table aliases are renamed": Edit(
        Shop().replace("int_priced_items", "items.", "i.").replace("int_priced_items", "as items", "i")
    ),
    "a CTE's own column is renamed": Edit(
        Shop().replace("fct_orders", "as cost", "as spent").replace("fct_orders", "totals.cost", "totals.spent")
    ),
    "columns are reordered above a star": Edit(_swap_price_and_cost(Shop())),
    "a grouping names its column": Edit(Shop().replace("daily_revenue", "group by order_date", "group by 1")),
    "a formula moves into a macro": Edit(_with_macro("{{ cents }} / 100.0")),
    "a description changes": Edit(Shop().replace("marts", "One row a product.", "The products.")),
}

_SELECT_LIST = re.compile(r"^select\n    (.*?)\nfrom ", re.DOTALL | re.MULTILINE)


def _mutate(shop, generator):
    """Drop, rename, blank or filter on a random column of a model that others read, and say which."""
    read = sorted(
        {name for path, sql in shop.files.items() if path.endswith(".sql") for name in re.findall(r"ref\('(\w+)", sql)}
    )
    model = generator.choice([name for name in read if _SELECT_LIST.search(shop.text(name))])
    select_list = _SELECT_LIST.search(shop.text(model))[1]
    items = select_list.split(",\n    ")
    item = generator.choice([item for item in items if not item.endswith(".*")])
    formula, name = item.rsplit(" as ", 1) if " as " in item else (item, item.rpartition(".")[2])
    replacements = {
        "drop": [],
        "rename": [f"{formula} as new_{name}"],
        "blank": [f"nullif({formula}, {formula}) as {name}"],
    }
    action = generator.choice([*replacements, "filter"])
    if action == "filter":
        shop.rewrite(model, f"select * from (\n{shop.text(model)}) as kept where hash({name}) % 2 = 0")
    else:
        position = items.index(item)
        items[position : position + 1] = replacements[action]
        shop.replace(model, select_list, ",\n    ".join(items))
    return f"{action} {model}.{name}"


def generated(seeds):
    """Make an edit of one to three random steps from each seed."""
    edits = {}
    for seed in seeds:
        generator, shop = random.Random(seed), Shop()
        steps = [_mutate(shop, generator) for _ in range(1 + seed % 3)]
        edits[", ".join(steps)] = Edit(shop)
    return edits
