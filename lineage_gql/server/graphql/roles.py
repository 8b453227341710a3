"""Which operations only an admin may call."""

# Every other query needs a reader, and every other mutation a writer.
ADMIN_FIELDS = frozenset(
    {
        *("createIntegrationKey", "deleteIntegrationKey", "getIntegrationKeys"),
        *("addLineageRule", "removeLineageRule"),
        # Each acts on a whole producer or resource, whoever wrote it.
        *("removeLineageProducer", "revertProducer", "removeLineageResource", "aliasLineageResource"),
        *(
            f"{verb}LineageNode{kind}"
            for verb in ("createOrUpdate", "delete")
            for kind in ("BlockPattern", "ReplacementRule", "CollapsingRule")
        ),
    }
)
