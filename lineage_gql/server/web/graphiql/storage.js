// GraphiQL's own storage, less the headers, which it would keep on disk with each query of its history.

const PREFIX = "graphiql:";

function withoutHeaders(text) {
  try {
    return JSON.stringify(JSON.parse(text, (name, value) => (name === "headers" ? undefined : value)));
  } catch {
    return text; // a query, or a setting
  }
}

function setItem(name, text) {
  if (name === `${PREFIX}headers`) localStorage.removeItem(name);
  else localStorage.setItem(name, text.includes('"headers"') && name !== `${PREFIX}variables` ? withoutHeaders(text) : text);
}

const ownNames = () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));

// What is there already may hold a key.
for (const name of ownNames()) setItem(name, localStorage.getItem(name));

export const storage = {
  setItem,
  getItem: (name) => localStorage.getItem(name),
  removeItem: (name) => localStorage.removeItem(name),
  clear: () => ownNames().forEach((name) => localStorage.removeItem(name)),
  get length() {
    return ownNames().length;
  },
};
