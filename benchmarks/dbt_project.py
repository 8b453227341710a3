"""A generated dbt project whose models are the size of real ones, as `dbt docs generate` would leave it."""

import hashlib
import json
import random
from pathlib import Path

DOMAIN_SIZE = 50  # models that mostly read each other: 20 staging, 15 intermediate and 15 marts
MEASURES = [f"amount_{number}" for number in range(10)]
LABELS = [f"label_{number}" for number in range(10)]
DATES = [f"event_{number}_at" for number in range(4)]
TYPES = {
    **dict.fromkeys(["id", "parent_id", "account_id"], "BIGINT"),
    **dict.fromkeys(MEASURES, "DOUBLE"),
    **dict.fromkeys(LABELS, "VARCHAR"),
    **dict.fromkeys(DATES, "TIMESTAMP"),
}
SHARED_MODEL = "stg_0_0"  # every domain's marts join it, as they would a table of accounts


class Project:
    def __init__(self, size: int) -> None:
        self.nodes: dict[str, dict] = {}
        self.sources: dict[str, dict] = {}
        self._random = random.Random(size)
        for domain in range(size // DOMAIN_SIZE):
            self._add_domain(domain)

    def write(self, folder: Path, edited: str | None = None) -> Path:
        """Write a target folder. An edited staging model renames one column and computes another differently."""
        nodes = dict(self.nodes)
        if edited:
            node = nodes[f"model.firm.{edited}"]
            sql = node["compiled_code"].replace("as label_0", "as title").replace("amount_0, 0)", "amount_0, 1)")
            nodes[node["unique_id"]] = {**node, **_code(sql)}
        metadata = {"dbt_schema_version": "/manifest/v12.json", "project_name": "firm", "adapter_type": "duckdb"}
        folder.mkdir(exist_ok=True)
        manifest = {"metadata": metadata, "nodes": nodes, "sources": self.sources}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        if not edited:  # a pull request is only compiled
            columns = {name: {"name": name, "type": TYPES[name], "index": n} for n, name in enumerate(TYPES, 1)}
            catalog = {
                "metadata": {"dbt_schema_version": "/catalog/v1.json"},
                "nodes": {key: {"columns": columns} for key in self.nodes},
                "sources": {key: {"columns": columns} for key in self.sources},
            }
            (folder / "catalog.json").write_text(json.dumps(catalog))
        return folder

    def broken_by_edit(self, edited: str) -> set[str]:
        """Name the models that read the renamed column straight from the edited model."""
        relation = self.nodes[f"model.firm.{edited}"]["relation_name"]
        return {
            node["name"]
            for node in self.nodes.values()
            for cte in ("main", "lookup")
            if f"{cte} as (select * from {relation})" in node["compiled_code"]
            and f"{cte}.label_0" in node["compiled_code"]
        }

    def _add_domain(self, domain: int) -> None:
        staging = [self._add_staging(f"stg_{domain}_{number}") for number in range(20)]
        joined = [self._add_join(f"int_{domain}_{n}", staging[n], *self._random.sample(staging, 2)) for n in range(15)]
        shared = self.nodes[f"model.firm.{SHARED_MODEL}"]
        for number in range(15):
            parents = self._random.sample(joined, 2)
            joined.append(self._add_join(f"mart_{domain}_{number}", *parents, shared))

    def _add_staging(self, name: str) -> dict:
        source = _entry("source", name.replace("stg", "raw"), "raw") | {"source_name": "raw"}
        self.sources[source["unique_id"]] = source
        columns = [
            *("id", "parent_id", "account_id"),
            *(f"coalesce({column}, 0) / {self._random.randrange(2, 1000)}.0 as {column}" for column in MEASURES),
            *(f"lower(trim({column})) as {column}" for column in LABELS),
            *(f"cast({column} as timestamp) as {column}" for column in DATES),
        ]
        sql = f"""with source as (select * from {source["relation_name"]}),
renamed as (
    select
        {_listed(columns)}
    from source
    where id is not null
)
select * from renamed"""
        return self._add_model(name, "view", sql, [source])

    def _add_join(self, name: str, main: dict, detail: dict, lookup: dict) -> dict:
        summed, looked_up = self._random.sample(MEASURES, 4), self._random.sample(LABELS, 2)
        formulas = {column: f"main.{column}" for column in TYPES}
        formulas |= {column: f"main.{column} + coalesce(totals.{column}, 0)" for column in summed}
        for column in looked_up:
            limit = self._random.randrange(1000)
            formulas[column] = f"case when totals.lines > {limit} then lookup.{column} else main.{column} end"
        sql = f"""with main as (select * from {main["relation_name"]}),
detail as (select * from {detail["relation_name"]}),
lookup as (select * from {lookup["relation_name"]}),
totals as (
    select
        parent_id,
        count(*) as lines,
        {_listed([f"sum({column}) as {column}" for column in summed])}
    from detail
    group by parent_id
),
final as (
    select
        {_listed([f"{formula} as {column}" for column, formula in formulas.items()])}
    from main
    left join totals on totals.parent_id = main.id
    left join lookup on lookup.id = main.account_id
    where main.{self._random.choice(DATES)} >= date '2020-01-01'
)
select * from final"""
        return self._add_model(name, "table", sql, [main, detail, lookup])

    def _add_model(self, name: str, materialized: str, sql: str, parents: list[dict]) -> dict:
        node = _entry("model", name, "analytics") | _code(sql)
        node["config"] = {"materialized": materialized}
        node["depends_on"] = {"nodes": sorted({parent["unique_id"] for parent in parents})}
        self.nodes[node["unique_id"]] = node
        return node


def _entry(resource_type: str, name: str, schema: str) -> dict:
    return {
        "unique_id": f"{resource_type}.firm.{name}",
        "resource_type": resource_type,
        "name": name,
        "package_name": "firm",
        "original_file_path": f"models/{name}.sql",
        "database": "firm",
        "schema": schema,
        "relation_name": f'"firm"."{schema}"."{name}"',
    }


def _code(sql: str) -> dict:
    checksum = {"name": "sha256", "checksum": hashlib.sha256(sql.encode()).hexdigest()}
    return {"language": "sql", "raw_code": sql, "compiled_code": sql, "checksum": checksum}


def _listed(columns: list[str]) -> str:
    return ",\n        ".join(columns)
