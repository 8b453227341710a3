// The GraphQL client. It remembers no answer, so every view sees every write.

import { byId } from "./dom.js";
import { access, offersSignIn, signInAddress, storedSecret, storeSecret } from "./key.js";

const PATIENCE_SECONDS = 25;
/** For a query that reads the whole graph, which the server allows a minute. */
export const PATIENT = { seconds: 75 };

let prompting = null;
let needsKey = access === "key" || access === "sign-in";

/** The server refused a query. It may suggest `assets` or `columns` that were meant. */
class Refusal extends Error {
  constructor({ message, extensions }) {
    super(message);
    Object.assign(this, extensions);
  }
}

const WRONG_KEY = "That key is unknown, revoked or expired.";

const showRefusal = (refusal) => Object.assign(byId("key-refusal"), { textContent: refusal, hidden: !refusal });

/** Try the typed key before it is stored, so that a wrong one does not replace one that works. */
async function tryTypedKey(event) {
  event.preventDefault();
  const secret = byId("secret").value.trim();
  const refusal = await post("{ __typename }", secret, PATIENCE_SECONDS)
    .then((response) => (response.status === 401 ? WRONG_KEY : parsed(response).message))
    .catch((error) => error.message);
  if (refusal) return showRefusal(refusal);
  storeSecret(secret);
  byId("key-prompt").close();
}

export function askForKey(refusal = "") {
  prompting ??= new Promise((resolve) => {
    const dialog = byId("key-prompt");
    showRefusal(refusal);
    byId("sign-in").hidden = !offersSignIn;
    byId("sign-in-link").href = signInAddress();
    if (offersSignIn) byId("key-title").textContent = "Or use a key";
    dialog.onsubmit = tryTypedKey;
    dialog.onclose = () => {
      byId("secret").value = "";
      prompting = null;
      resolve();
    };
    dialog.showModal();
  });
  return prompting;
}

async function post(query, secret, seconds) {
  const headers = { "Content-Type": "application/json", ...(secret && { Authorization: `Bearer ${secret}` }) };
  const waiting = new AbortController();
  const timer = setTimeout(() => waiting.abort(), seconds * 1000);
  try {
    const response = await fetch("graphql", { method: "POST", headers, body: JSON.stringify({ query }), signal: waiting.signal });
    return { status: response.status, text: await response.text() };
  } catch {
    throw new Error(waiting.signal.aborted ? `The server gave no answer in ${seconds} seconds.` : "The server cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
}

function parsed({ status, text }) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`The server answered ${status}.`);
  }
}

async function send(query, seconds) {
  while (needsKey && !storedSecret()) await askForKey();
  const secret = storedSecret();
  byId("key-actions").hidden = !secret;
  const response = await post(query, secret, seconds);
  if (response.status === 401) {
    needsKey = true;
    if (storedSecret() === secret) await askForKey(secret ? WRONG_KEY : access === "signed-in" ? "Your session has ended." : "");
    return send(query, seconds);
  }
  const answer = parsed(response);
  if (!answer.data && !answer.errors) throw new Error(answer.message ?? `The server answered ${response.status}.`);
  return answer;
}

/** Mark a name as the value of an enum, which is written without quotes. */
export const enumValue = (name) => Symbol(name);

function literal(value) {
  if (typeof value === "symbol") return value.description;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  return typeof value === "object" ? `{${argumentList(value)}}` : JSON.stringify(value);
}

/** Write arguments, leaving out those that are empty or null. */
function argumentList(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.map(([name, value]) => `${name}: ${literal(value)}`).join(", ");
}

/** Ask for one field several times in one request. With `orNull`, a call about an unknown name gives null. */
export async function askEach(field, calls, selection, { seconds = PATIENCE_SECONDS, orNull = false } = {}) {
  if (!calls.length) return [];
  const written = calls.map(argumentList).map((list, index) => `a${index}: ${field}${list && `(${list})`} { ${selection} }`);
  const { data, errors = [] } = await send(`{ ${written.join(" ")} }`, seconds);
  const error = errors.find(({ extensions }) => !(orNull && ["NOT_FOUND", "AMBIGUOUS"].includes(extensions?.code)));
  if (error) throw new Refusal(error);
  return calls.map((_, index) => data[`a${index}`]);
}

export async function mutate(field, call, selection) {
  const { data, errors } = await send(`mutation { ${field}(${argumentList(call)}) { ${selection} } }`, PATIENCE_SECONDS);
  if (errors) throw new Refusal(errors[0]);
  return data[field];
}

export const ask = async (field, call, selection, options) => (await askEach(field, [call], selection, options))[0];
