// GraphiQL, with the explorer's key and theme.

import { access, forgetKey, signInAddress, signOut, storedSecret, storeSecret } from "../explorer/key.js";
import { applyTheme } from "../explorer/theme.js";
import { storage } from "./storage.js";

const EXAMPLES = `# Press play and choose AddLineage first.
# It runs as the explorer does. To send
# a key, put its secret in Headers.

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

const forgetButton = document.getElementById("forget-key");

/** Turn what was typed into headers. A secret needs no id, and with none typed the stored one is sent. */
function withKey(typed) {
  const headers = new Headers(Object.entries(typed ?? {}).filter(([, value]) => String(value).trim()));
  headers.set("content-type", "application/json");
  const secret = headers.get("x-mcd-token") ?? headers.get("authorization")?.replace(/^bearer\s+/i, "") ?? storedSecret();
  if (secret && !(headers.has("x-mcd-id") && headers.has("x-mcd-token"))) {
    headers.delete("x-mcd-token");
    headers.set("authorization", `Bearer ${secret}`);
  }
  return { headers, secret };
}

async function fetcher(operation, options) {
  const { headers, secret } = withKey(options?.headers);
  const response = await fetch("graphql", { method: "POST", headers, body: JSON.stringify(operation) });
  if (secret && response.ok) storeSecret(secret);
  forgetButton.hidden = !storedSecret();
  // A proxy answers with a page of its own.
  return response.json().catch(() => ({ errors: [{ message: `The server answered ${response.status}, and not with JSON. It may be down or restarting.` }] }));
}

const root = ReactDOM.createRoot(document.getElementById("graphiql"));
const settings = {
  fetcher,
  storage,
  shouldPersistHeaders: false,
  defaultQuery: EXAMPLES,
  defaultHeaders: JSON.stringify({ "x-mcd-id": "", "x-mcd-token": "" }, null, 2),
  defaultEditorToolsVisibility: "headers",
};
Object.assign(forgetButton, { onclick: forgetKey, hidden: !storedSecret() });
Object.assign(document.getElementById("sign-in"), { href: signInAddress(), hidden: access !== "sign-in" });
Object.assign(document.getElementById("sign-out"), { onclick: signOut, hidden: access !== "signed-in" });
applyTheme(document.getElementById("theme"), (forcedTheme) => root.render(React.createElement(GraphiQL, { ...settings, forcedTheme })));
