"""Pull requests to a seeded project. Only dbt says which of them break it."""

from copy import deepcopy
from random import Random

from tests.support.seeded_projects import HOOKS, KEYS, SCHEMA_CHANGES, Use

WIDER = {"integer": "bigint", "date": "timestamp", "varchar": "text"}
# Each works for every row.
RETYPES = {
    "integer": [("cast(@ as varchar)", "varchar"), ("'no. ' || @", "varchar"), ("cast(@ as double)", "double")],
    "double": [("cast(@ as integer)", "integer"), ("cast(@ as decimal(12, 2))", "decimal(12, 2)")],
    "varchar": [("length(@)", "bigint"), ("@ is not null", "boolean")],
    "date": [("strftime(@, '%d %b')", "varchar"), ("year(@)", "bigint")],
    "timestamp": [("cast(@ as date)", "date"), ("epoch(@)", "double")],
    "boolean": [("cast(@ as integer)", "integer"), ("case when @ then 'gift' else 'plain' end", "varchar")],
}
MACRO_EDITS = [
    ("halved", "/ 2", "/ 2.0"),
    ("halved", "/ 2)", "/ 2) || ' each'"),
    ("halved", "{{ column }}", "coalesce({{ column }}, 0)"),
    ("halved", "/ 2", "/ quantity"),
    ("blank_out", "1 = 0", "1 = 0 and id < 0"),
    ("blank_out", "1 = 0", "1 = 0 and status = 'void'"),
    ("count_values", "count(", "count(distinct "),
    ("count_values", " from", ", max(amount) from"),
    ("columns_of", "not in except", "not in except + ['note']"),
    ("columns_of", "{%- if", "{# All but the exceptions. #}{%- if"),
]


def pull_request(base, seed):
    """Return the project after one or two edits, and the edits' names."""
    rng = Random(f"pull request {seed}")
    while True:
        author = _Author(deepcopy(base), rng)
        edits = rng.choices(list(EDITS), list(EDITS.values()), k=rng.choice([1, 1, 2]))
        for edit in edits:
            author.care = rng.choice([0, 0, 0.7, 1])
            edit(author)
        if author.project.files() != base.files():
            return author.project, [edit.__name__ for edit in edits]


class _Author:
    def __init__(self, project, rng):
        self.project, self.rng = project, rng
        self.care = 1

    def remembers(self):
        return self.rng.random() < self.care

    def model(self, fits=lambda model: True):
        models = list(self.project.models.values())
        return self.rng.choice([model for model in models if fits(model)] or models)

    def built_model(self):
        return self.model(lambda model: model.materialized not in ("snapshot", "ephemeral"))

    def column(self):
        """Pick a model and an item of its select list. Early models and plain columns are edited most."""
        models = [model for model in self.project.models.values() if len(model.columns) > 1]
        (model,) = self.rng.choices(models, [1 + len(self.project.readers(model.name)) for model in models])
        (use,) = self.rng.choices(model.columns, [1 if use.name in KEYS else 3 for use in model.columns])
        return model, use

    def own_column(self, model):
        return self.rng.choice(list(self.project.columns(model.name)))

    def follow(self, name, old, new):
        """Mend what uses a column that was renamed, or dropped if `new` is None, as far as the author remembers."""

        def mended(uses):
            if not self.remembers():
                return uses
            for use in uses:
                use.column = new if use.column == old else use.column
            return [use for use in uses if use.column]

        def rekeyed(values):
            if not values or not self.remembers():
                return values
            return {new if key == old else key: value for key, value in values.items() if new or key != old} or values

        def renamed(names):
            return [new if one == old else one for one in names if new or one != old] if self.remembers() else names

        if model := self.project.models.get(name):
            model.tests, model.hooks, model.expected = mended(model.tests), mended(model.hooks), rekeyed(model.expected)
            for key, value in model.settings.items():
                if isinstance(value, list):
                    model.settings[key] = renamed(value) or "all"
                elif value == old and new and self.remembers():
                    model.settings[key] = new
            if model.cursor and model.cursor.name == old and self.remembers():
                model.cursor = new and Use(model.cursor.column, name=new)
        for uses in (self.project.queries, self.project.closing_hooks):
            if name in uses and not mended([uses[name]]):
                del uses[name]
        for reader in self.project.readers(name):
            before = self.project.columns(reader.name)
            if name == "regions":
                reader.joined = mended(reader.joined)
            else:
                reader.columns, reader.filters = mended(reader.columns), mended(reader.filters)
                reader.given = rekeyed(reader.given)
                if reader.cursor and not mended([reader.cursor]):
                    reader.cursor = None
            if new:
                reader.join_keys = renamed(reader.join_keys)
            if reader.star and old not in reader.left_out and name == reader.parent:
                self.follow(reader.name, old, new)
            reader.left_out = renamed(reader.left_out)
            for lost in [column for column in before if column not in self.project.columns(reader.name)]:
                self.follow(reader.name, lost, None)

    def mend_contracts(self):
        for model in self.project.models.values():
            if model.contract and self.remembers():
                model.contract = self.project.columns(model.name)

    def drop_column(self):
        model, use = self.column()
        model.columns.remove(use)
        self.follow(model.name, use.name, None)
        self.mend_contracts()

    def rename_column(self):
        model, use = self.column()
        old, use.name = use.name, f"new_{use.name}"
        self.follow(model.name, old, use.name)
        self.mend_contracts()

    def _wrap(self, choices):
        model, use = self.column()
        if options := choices(self.project.columns(model.name)[use.name]):
            sql, use.type = self.rng.choice(options)
            use.sql = sql.replace("@", use.sql if use.sql == "@" else f"({use.sql})")
            self.mend_contracts()

    def retype_column(self):
        self._wrap(RETYPES.get)

    def widen_column(self):
        self._wrap(lambda type_: type_ in WIDER and [(f"cast(@ as {WIDER[type_]})", WIDER[type_])])

    def change_logic(self):
        self._wrap(lambda type_: [("coalesce(@, @)", type_), ("case when 1 = 1 then @ end", type_)])

    def add_column(self):
        model = self.model()
        name = self.rng.choice(["extra", "extra", "region", "tax"])
        if name not in self.project.columns(model.name):
            model.columns.append(self.project.computed(self.rng, model.parent, name, model.is_grouped))
            for reader in self.project.readers(model.name):
                if not reader.star and not reader.is_grouped and name == "extra" and self.remembers():
                    reader.columns.append(Use(name, name=name))
            self.mend_contracts()

    def reorder_columns(self):
        model, use = self.column()
        model.columns.remove(use)
        model.columns.insert(self.rng.randint(0, len(model.columns)), use)

    def leave_out_of_star(self):
        model = self.model(lambda model: model.star)
        column = self.rng.choice(list(self.project.columns(model.parent)))
        if column not in model.left_out:
            model.left_out.append(column)
            self.follow(model.name, column, None)
            self.mend_contracts()

    def change_filter(self):
        model = self.model()
        # Now and then the author thinks of another table's column.
        table = model.parent if self.rng.random() < 0.7 else self.model().name
        if model.filters and self.remembers():
            model.filters.pop()
        elif not model.given:
            model.filters.append(self.project.condition(self.rng, table))

    def change_materialization(self):
        model = self.model(lambda model: model.materialized != "snapshot")
        model.settings, model.cursor = {}, None
        model.materialized = self.rng.choice(["view", "table", "ephemeral", "incremental"])
        if model.materialized == "incremental":
            self.project.make_incremental(self.rng, model)

    def change_key(self):
        model = self.model(lambda model: model.materialized in ("incremental", "snapshot"))
        key = self.own_column(self.rng.choice([model, self.model()]))
        model.settings["unique_key"] = self.rng.choice([key, list(dict.fromkeys(["region_id", key]))])

    def change_on_schema_change(self):
        model = self.model(lambda model: model.materialized == "incremental")
        model.settings["on_schema_change"] = self.rng.choice(SCHEMA_CHANGES)

    def change_seed_columns(self):
        seed, types = self.project.seed, self.project.seed_types
        old = self.rng.choice(list(seed))
        match self.rng.choice(["add", "drop", "rename", "reorder"]):
            case "add":
                seed[self.rng.choice(["manager", "status"])] = ["ann", "bob", "cy"][: len(seed[old])]
            case "reorder":
                seed[old] = seed.pop(old)
            case action:
                new = f"new_{old}" if action == "rename" else None
                self.project.seed = {new if name == old else name: seed[name] for name in seed if new or name != old}
                types.pop(old, None)
                self.follow("regions", old, new)
                self.mend_contracts()

    def change_seed_values(self):
        seed = self.project.seed
        column = self.rng.choice(list(seed)[1:])
        match self.rng.choice(["row", "words", "type"]):
            case "row":
                for values in seed.values():
                    values.append(values[-1] * 2)
            case "words":
                seed[column] = ["low", "high", "none", "some"][: len(seed[column])]
            case "type":
                wider = {"integer": "bigint", "double": "decimal(8, 3)"}.get(self.project.columns("regions")[column])
                self.project.seed_types[column] = self.rng.choice(["varchar", wider or "text"])
        self.mend_contracts()

    def change_contract(self):
        model = self.model(lambda model: model.contract) if self.rng.random() < 0.5 else self.built_model()
        if model.contract and self.remembers():
            model.contract = None
            return
        model.contract = self.project.columns(model.name)
        if self.rng.random() < 0.5:
            model.contract[self.own_column(model)] = self.rng.choice(["bigint", "varchar", "int", "text"])

    def change_hook(self):
        model = self.built_model()
        column = self.own_column(self.rng.choice([model, model, self.model()]))
        grant = "comment on column {{ this }}.@ is 'Checked.'"
        model.hooks = [] if model.hooks and self.remembers() else [Use(column, self.rng.choice([*HOOKS, grant]))]

    def change_macro(self):
        name, old, new = self.rng.choice(MACRO_EDITS)
        self.project.macros[name] = self.project.macros[name].replace(old, new, 1)

    def change_variable(self):
        self.project.variables["rate"] = 3

    def add_test(self):
        model = self.model(lambda model: model.materialized != "snapshot")
        model.tests.append(Use(self.own_column(self.rng.choice([model, self.model()])), "not_null"))

    def add_model(self):
        shape = self.rng.choice(["list", "star", "macro", "totals"])
        self.project.add(self.project.new_model(self.rng, shape, f"_{len(self.project.models)}"))

    def remove_model(self):
        name = self.model(lambda model: not self.project.readers(model.name)).name
        for kept in (self.project.models, self.project.queries, self.project.closing_hooks):
            kept.pop(name, None)

    def change_alias(self):
        model = self.built_model()
        model.settings["alias"] = f"{model.name}_v2"

    def document(self):
        model = self.model(lambda model: model.materialized != "snapshot")
        model.docs[self.own_column(model)] = "As the shop records it."

    def reformat(self):
        model = self.model()
        model.has_ctes, model.comment = not model.has_ctes, "-- One row for each order.\n"


EDITS = {
    _Author.drop_column: 7,
    _Author.rename_column: 7,
    _Author.retype_column: 6,
    _Author.widen_column: 2,
    _Author.change_logic: 1,
    _Author.add_column: 4,
    _Author.reorder_columns: 2,
    _Author.leave_out_of_star: 2,
    _Author.change_filter: 2,
    _Author.change_materialization: 3,
    _Author.change_key: 2,
    _Author.change_on_schema_change: 1,
    _Author.change_seed_columns: 3,
    _Author.change_seed_values: 2,
    _Author.change_contract: 2,
    _Author.change_hook: 2,
    _Author.change_macro: 2,
    _Author.change_variable: 0.5,
    _Author.add_test: 1,
    _Author.add_model: 1,
    _Author.remove_model: 0.5,
    _Author.change_alias: 0.5,
    _Author.document: 0.5,
    _Author.reformat: 1,
}
