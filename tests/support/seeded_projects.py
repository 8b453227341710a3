"""Small dbt projects, drawn from a seed."""

from dataclasses import dataclass, field
from random import Random

import yaml

RAW_COLUMNS = {
    "id": "integer",
    "region_id": "integer",
    "updated_at": "timestamp",
    "quantity": "integer",
    "amount": "double",
    "status": "varchar",
    "note": "varchar",
    "due_on": "date",
    "is_gift": "boolean",
}
KEYS = ["id", "region_id", "updated_at"]
RAW_ROWS = """(1, 1, '2024-01-01 10:00', 2, 9.5, 'paid', 'rush', '2024-02-01', true),
    (2, 2, '2024-01-02 10:00', 1, 20.25, 'open', 'fragile', '2024-02-02', false)"""
RAW_SQL = "create schema raw;" + "".join(
    f"create table raw.{table} ({', '.join(map(' '.join, RAW_COLUMNS.items()))});"
    f"insert into raw.{table} values {RAW_ROWS};"
    for table in ["orders", "returns"]
)
VALUES = {
    "integer": 1,
    "double": 1.5,
    "varchar": "paid",
    "date": "2024-02-01",
    "timestamp": "2024-01-01 10:00:00",
    "boolean": True,
}
# By the type of the input: the SQL, and the type of its result, if that differs.
EXPRESSIONS = {
    "integer": [("@ * 2", None), ("coalesce(@, 0)", None), ("@ > 1", "boolean"), ("{{ halved('@') }}", "double")],
    "double": [("round(@, 1)", None), ("@ * {{ var('rate') }}", None), ("{{ halved('@') }}", None)],
    "varchar": [("upper(@)", None), ("@ || '!'", None), ("case when @ = 'paid' then 1 else 0 end", "integer")],
    "date": [("@ + 7", None), ("extract(year from @)", "bigint"), ("strftime(@, '%Y-%m')", "varchar")],
    "timestamp": [("cast(@ as date)", "date"), ("@ + interval 1 hour", None)],
    "boolean": [("not @", None), ("case when @ then 'yes' else 'no' end", "varchar")],
}
AGGREGATES = {"integer": [("sum(@)", "hugeint")], "double": [("sum(@)", None), ("avg(@)", None)]}
ANY_AGGREGATE = [("max(@)", None), ("count(distinct @)", "bigint")]
FILTERS = {"integer": "@ > 0", "double": "@ >= 0.5", "varchar": "@ not like 'test%'", "date": "year(@) > 2000"}
SCHEMA_CHANGES = ["ignore", "fail", "append_new_columns", "sync_all_columns"]
HOOKS = [
    "{{ blank_out(this, '@') }}",
    "{{ count_values(this, '@') }}",
    "delete from {{ this }} where @ is null and 1 = 0",
    "select max(@) from {{ this }}",
]
MACROS = {
    "halved": "{% macro halved(column) %}({{ column }} / 2){% endmacro %}",
    "blank_out": "{% macro blank_out(relation, column) %}"
    "update {{ relation }} set {{ column }} = null where 1 = 0{% endmacro %}",
    "count_values": "{% macro count_values(relation, column) %}"
    "select count({{ column }}) from {{ relation }}{% endmacro %}",
    "columns_of": """{% macro columns_of(relation, except=[]) %}
  {%- if not execute %}{{ return('*') }}{% endif %}
  {%- for column in adapter.get_columns_in_relation(relation) if column.name not in except %}
    {{ column.name }}{{ ',' if not loop.last }}
  {%- else %} * {% endfor %}
{% endmacro %}""",
}


@dataclass
class Use:
    """SQL in which `@` stands for a column. In a select list it has a name, and maybe another type than that column."""

    column: str
    sql: str = "@"
    name: str | None = None
    type: str | None = None

    def text(self, prefix=""):
        return self.sql.replace("@", prefix + self.column)

    def selected(self, prefix=""):
        return self.text(prefix) + ("" if self.text() == self.name else f" as {self.name}")


def copies(names):
    return [Use(name, name=name) for name in names]


@dataclass
class Model:
    name: str
    parent: str
    materialized: str = "view"
    columns: list = field(default_factory=list)
    star: str | None = None  # "*", or "macro" for a list that is made at run time
    left_out: list = field(default_factory=list)
    filters: list = field(default_factory=list)
    union_with: str | None = None
    join_keys: list = field(default_factory=list)  # the parent's and the seed's
    joined: list = field(default_factory=list)  # from the seed
    is_qualified: bool = False
    is_grouped: bool = False
    has_ctes: bool = False
    comment: str = ""
    settings: dict = field(default_factory=dict)
    cursor: Use | None = None  # the parent's column and the model's own, by which new rows are found
    hooks: list = field(default_factory=list)
    contract: dict | None = None
    tests: list = field(default_factory=list)
    docs: dict = field(default_factory=dict)
    given: dict | None = None
    expected: dict | None = None

    @property
    def parents(self):
        return [self.parent, *filter(None, [self.union_with]), *(["regions"] if self.join_keys else [])]

    def sql(self):
        settings = {"materialized": self.materialized, **self.settings}
        if self.hooks:
            settings["post_hook"] = [hook.text() for hook in self.hooks]
        config = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        query = self._select(self.parent)
        if self.union_with:
            query += f"\nunion all\n{self._select(self.union_with)}"
        if self.has_ctes:
            query = f"with final as (\n{query}\n)\n\nselect * from final"
        text = f"{{{{ config({config}) }}}}\n{self.comment}\n{query}\n"
        if self.materialized == "snapshot":
            return f"{{% snapshot {self.name} %}}\n{text}{{% endsnapshot %}}\n"
        return text

    def _select(self, parent):
        ours, theirs = ("p.", "r.") if self.is_qualified else ("", "")
        items = [use.selected(ours) for use in self.columns] + [use.selected(theirs) for use in self.joined]
        if self.star == "macro":
            items.insert(0, f"{{{{ columns_of({_call(parent)}, except={self.left_out}) }}}}")
        elif self.star:
            items.insert(0, f"{ours}*" + (f" exclude ({', '.join(self.left_out)})" if self.left_out else ""))
        lines = ["select", ",\n".join(f"    {item}" for item in items), f"from {{{{ {_call(parent)} }}}} as p"]
        if self.join_keys:
            lines.append("left join {{{{ ref('regions') }}}} as r on p.{} = r.{}".format(*self.join_keys))
        conditions = [use.text(ours) for use in self.filters]
        if conditions:
            lines.append("where " + " and ".join(conditions))
        if self.cursor:
            latest = f"(select max(t.{self.cursor.name}) from {{{{ this }}}} as t)"
            condition = f"{'and' if conditions else 'where'} p.{self.cursor.column} >= {latest}"
            lines.append(f"{{% if is_incremental() %}}\n{condition}\n{{% endif %}}")
        return "\n".join([*lines, *(["group by 1"] if self.is_grouped else [])])

    def properties(self):
        columns = {name: {"data_type": type_} for name, type_ in (self.contract or {}).items()}
        for name, description in self.docs.items():
            columns.setdefault(name, {})["description"] = description
        for test in self.tests:
            columns.setdefault(test.column, {})["data_tests"] = [test.sql]
        return {
            "name": self.name,
            "config": {"contract": {"enforced": True}} if self.contract else {},
            "columns": [{"name": name, **rest} for name, rest in columns.items()],
        }

    def unit_test(self):
        given = [{"input": _call(self.parent), "rows": [dict(self.given)]}]
        return {"name": "keeps_its_row", "model": self.name, "given": given, "expect": {"rows": [dict(self.expected)]}}


def _call(name):
    return f"source('raw', '{name.removeprefix('raw.')}')" if name.startswith("raw.") else f"ref('{name}')"


class Project:
    def __init__(self, seed):
        rng = Random(f"project {seed}")
        self.macros = dict(MACROS)
        self.variables = {"rate": 2}
        self.seed = {"region_key": [1, 2], "region": ["north", "south"], "tax": [0.5, 0.25], "floors": [3, 4]}
        self.seed_types = rng.choice([{}, {"tax": "double"}, {"floors": "integer", "region": "varchar"}])
        self.models = {}
        self.queries = {}  # singular tests, by the model that they read
        self.closing_hooks = {}  # on-run-end, likewise
        staged = KEYS + rng.sample(list(RAW_COLUMNS)[len(KEYS) :], 5)
        for table in ["orders", "returns"]:
            self.add(Model(f"stg_{table}", f"raw.{table}", rng.choice(["view", "view", "table"]), copies(staged)))
        shapes = rng.sample(["list", "star", "macro", "join", "totals", "union"], 5)
        for shape in sorted(shapes, key=lambda shape: shape != "union"):
            self.add(self.new_model(rng, shape))
        marts = list(self.models.values())[2:]
        self._materialize(rng, marts)
        self._add_snapshot(rng)
        self._add_guards(rng, marts)

    def add(self, model):
        self.models[model.name] = model

    def readers(self, name):
        return [model for model in self.models.values() if name in model.parents]

    def columns(self, name):
        """Return the types that the author of a pull request would believe its columns to have."""
        if name.startswith("raw."):
            return RAW_COLUMNS
        if name == "regions":
            types = {int: "integer", float: "double", str: "varchar"}
            return {column: self.seed_types.get(column, types[type(rows[0])]) for column, rows in self.seed.items()}
        model = self.models[name]
        inputs = self.columns(model.parent)
        own = {name: type_ for name, type_ in inputs.items() if model.star and name not in model.left_out}
        for uses, types in [(model.columns, inputs), (model.joined, self.columns("regions"))]:
            own |= {use.name: use.type or types.get(use.column, "varchar") for use in uses}
        return own

    def computed(self, rng, parent, name, is_grouped=False):
        column, type_ = rng.choice(list(self.columns(parent).items()))
        choices = AGGREGATES.get(type_, []) + ANY_AGGREGATE if is_grouped else EXPRESSIONS.get(type_, [("@", None)])
        sql, result = rng.choice(choices)
        return Use(column, sql, name, result)

    def condition(self, rng, parent):
        column, type_ = rng.choice(list(self.columns(parent).items()))
        return Use(column, FILTERS.get(type_, "@ is not null"))

    def _any_parent(self, rng):
        fit = [name for name, model in self.models.items() if not model.is_grouped and model.materialized != "snapshot"]
        return rng.choice(fit)

    def new_model(self, rng, shape, suffix=""):
        parent = "stg_orders" if shape == "union" else self._any_parent(rng)
        model = Model(f"orders_{shape}{suffix}", parent, rng.choice(["view", "table"]), has_ctes=rng.random() < 0.4)
        keys = [name for name in self.columns(parent) if name in KEYS]
        others = [name for name in self.columns(parent) if name not in KEYS]
        if shape == "totals":
            model.is_grouped = True
            model.columns = copies(["region_id"]) + [self.computed(rng, parent, f"total_{n}", True) for n in "ab"]
            return model
        if shape in ("star", "macro") or (shape == "union" and rng.random() < 0.6):
            model.star = "macro" if shape == "macro" else "*"
            model.left_out = rng.sample(others, rng.randint(0, 1)) if shape != "union" else []
        else:
            model.columns = copies(keys + rng.sample(others, min(2, len(others))))
        if shape == "union":
            model.union_with = "stg_returns"
            return model
        if shape == "join":
            model.join_keys, model.is_qualified = ["region_id", "region_key"], rng.random() < 0.5
            model.joined = copies(rng.sample(["region", "tax", "floors"], 2))
        model.columns.append(self.computed(rng, parent, f"{shape}_value{suffix}"))
        model.filters = [self.condition(rng, parent) for _ in range(rng.randint(0, 1))]
        return model

    def _materialize(self, rng, marts):
        *incremental, ephemeral = rng.sample(marts, 3)
        for model in incremental:
            self.make_incremental(rng, model)
        if not any(reader.star == "macro" for reader in self.readers(ephemeral.name)):
            ephemeral.materialized = "ephemeral"

    def make_incremental(self, rng, model):
        own = self.columns(model.name)
        model.materialized = "incremental"
        model.settings["on_schema_change"] = rng.choice(
            SCHEMA_CHANGES[bool(model.contract) : 3 if model.contract else 4]
        )
        if rng.random() < 0.7:
            model.settings["unique_key"] = next(iter(own))
        if "updated_at" in own and rng.random() < 0.7:
            model.cursor = Use("updated_at", name="updated_at")

    def _add_snapshot(self, rng):
        parent = rng.choice(["stg_orders", "stg_returns"])
        kept = KEYS + list(self.columns(parent))[-2:]
        model = Model("history", parent, "snapshot", **rng.choice([{"star": "*"}, {"columns": copies(kept)}]))
        by_time = {"strategy": "timestamp", "updated_at": "updated_at"}
        by_values = {"strategy": "check", "check_cols": rng.choice(["all", kept[-2:]])}
        model.settings = {"unique_key": "id", **rng.choice([by_time, by_values])}
        self.add(model)

    def _add_guards(self, rng, marts):
        def any_use(model, sql):
            return Use(rng.choice(list(self.columns(model.name))), sql)

        built = [model for model in marts if model.materialized != "ephemeral"]
        for model in rng.sample(list(self.models.values())[:-1], 2):
            model.tests.append(any_use(model, rng.choice(["not_null", "unique"])))
        model = rng.choice(built)
        model.hooks.append(any_use(model, rng.choice(HOOKS[1::2] if model.materialized == "view" else HOOKS)))
        model = rng.choice(built)
        if model.settings.get("on_schema_change") not in ("ignore", "sync_all_columns"):
            model.contract = self.columns(model.name)
        model = rng.choice(built)
        if rng.random() < 0.5:
            self.queries[model.name] = self.condition(rng, model.name)
        elif rng.random() < 0.5:
            self.closing_hooks[model.name] = any_use(model, "count(@)")
        plain = [m for m in built if len(m.parents) == 1 and m.materialized != "incremental" and m.star != "macro"]
        if plain := [model for model in plain if self.models[model.parent].materialized != "ephemeral"]:
            model = rng.choice(plain)
            inputs = self.columns(model.parent)
            needed = ["region_id", *(use.column for use in model.filters)]
            model.given, model.expected = {name: VALUES.get(inputs[name], 1) for name in needed}, {"region_id": 1}

    def files(self):
        models = [model for model in self.models.values() if model.materialized != "snapshot"]
        project = {
            "name": "shop",
            "profile": "shop",
            "vars": self.variables,
            "data_tests": {"+severity": "warn"},  # a test that finds rows must not make dbt skip what follows
            "on-run-end": [
                f"select {use.text()} from {{{{ ref('{name}') }}}}" for name, use in self.closing_hooks.items()
            ],
        }
        documents = {
            "dbt_project.yml": project,
            "models/sources.yml": {"sources": [{"name": "raw", "tables": [{"name": "orders"}, {"name": "returns"}]}]},
            "seeds/regions.yml": {"seeds": [{"name": "regions", "config": {"column_types": self.seed_types}}]},
        }
        for model in models:
            unit_tests = {"unit_tests": [model.unit_test()]} if model.given else {}
            documents[f"models/{model.name}.yml"] = {"models": [model.properties()], **unit_tests}
        files = {path: yaml.safe_dump(document, sort_keys=False) for path, document in documents.items()}
        rows = [list(self.seed), *zip(*self.seed.values(), strict=True)]
        files["seeds/regions.csv"] = "".join(",".join(map(str, row)) + "\n" for row in rows)
        files |= {f"macros/{name}.sql": text + "\n" for name, text in self.macros.items()}
        for name, use in self.queries.items():
            files["tests/no_odd_rows.sql"] = f"select * from {{{{ ref('{name}') }}}} where not ({use.text()})\n"
        for model in self.models.values():
            files[f"{'models' if model in models else 'snapshots'}/{model.name}.sql"] = model.sql()
        return files
