const EXAMPLES = `# Press play and choose AddLineage first.
# If the server has keys, put one in Headers.

mutation AddLineage {
  createOrUpdateLineageEdge(
    source: {
      objectType: "table"
      objectId: "shop:public.orders"
    }
    destination: {
      objectType: "dashboard"
      objectId: "weekly-sales"
    }
    # With no expireAt, it lasts 7 days.
  ) {
    edge { source { mcon } expireAt }
  }
}

query Downstream {
  downstream(asset: "shop.public.orders") {
    nodes { displayName objectType depth }
    truncated
  }
}

query Impact {
  impact(assets: ["shop.public.orders"]) {
    assets { displayName severity owners }
    warnings
  }
}
`;

async function fetcher(operation, { headers } = {}) {
  const response = await fetch("graphql", {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(operation),
  });
  return response.json();
}

ReactDOM.createRoot(document.getElementById("graphiql")).render(
  React.createElement(GraphiQL, {
    fetcher,
    defaultQuery: EXAMPLES,
    defaultHeaders: JSON.stringify({ "x-mcd-id": "", "x-mcd-token": "" }, null, 2),
    defaultEditorToolsVisibility: "headers",
  }),
);
