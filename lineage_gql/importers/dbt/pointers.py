"""The view that dbt 1.12 keeps, under a versioned model's plain name, on its latest version. No manifest lists it."""

from collections.abc import Iterator, Mapping

from lineage_gql.importers.dbt.artifacts import DependsOn, Entry, Free, Manifest


def add_pointers(manifest: Manifest, project_file: Free | None) -> None:
    flags = (project_file or {}).get("flags")
    by_default = isinstance(flags, dict) and flags.get("latest_version_pointer_enabled_by_default")
    taken = {entry.relation for entry in manifest.nodes.values()}
    for model in list(manifest.nodes.values()):
        if model.relation and model.version is not None and str(model.version) == str(model.latest_version):
            given = model.config.get("latest_version_pointer")
            settings = given if isinstance(given, dict) else {"enabled": given}
            if by_default if settings.get("enabled") is None else settings["enabled"]:
                pointer = _pointer(model, str(settings.get("alias") or model.name).strip())
                if pointer.relation not in taken and not model.is_stub:
                    manifest.nodes[pointer.unique_id] = pointer


def unrecorded_pointers(stored: Mapping[str, Entry], manifest: Manifest) -> Iterator[Entry]:
    """Yield the manifest's pointers as they would stand on stored models, where those are too old to show theirs."""
    for entry in manifest.nodes.values():
        if is_pointer(entry) and entry.unique_id not in stored:
            model = stored.get(entry.depends_on.nodes[0])
            if model and model.relation and model.digests is None:
                yield _pointer(model, entry.alias or entry.name)


def is_pointer(entry: Entry) -> bool:
    return entry.unique_id == _key(entry)


def _key(model: Entry) -> str:
    return f"model.{model.package_name}.{model.name}.latest"


def _pointer(model: Entry, alias: str) -> Entry:
    assert model.relation
    described = {"resource_type", "name", "package_name", "database", "schema_name", "original_file_path", "group"}
    return Entry(
        **model.model_dump(include=described, by_alias=True),
        unique_id=_key(model),
        alias=alias,
        meta=model.all_meta,
        config={"materialized": "view", **{name: model.config.get(name) for name in ("database", "schema")}},
        compiled_code=f"select * from {model.relation_name or model.relation.dotted}",
        depends_on=DependsOn(nodes=[model.unique_id]),
    )
