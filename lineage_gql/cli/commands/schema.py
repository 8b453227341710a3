def schema() -> None:
    """Print the GraphQL schema."""
    from lineage_gql.server.graphql.root import schema_text

    print(schema_text(), end="")
