def schema() -> None:
    """Print the GraphQL schema."""
    from lineage_gql.schema.root import schema_text

    print(schema_text(), end="")
