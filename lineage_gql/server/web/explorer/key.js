// How both pages get in: by a session's cookie, which no script sees, or by a key that is kept until the tab closes.

const NAME = "lineage-gql.secret";

/** One of "open", "key", "sign-in" and "signed-in". */
export const access = document.documentElement.dataset.access;
export const offersSignIn = access.startsWith("sign");

export const storedSecret = () => sessionStorage.getItem(NAME);
export const storeSecret = (secret) => sessionStorage.setItem(NAME, secret);

/** Reload too, so that nothing that the key showed stays on the screen. */
export function forgetKey() {
  sessionStorage.removeItem(NAME);
  location.reload();
}

/** Return the address that signs in, and then leads back to this very view. */
export const signInAddress = () => `auth/sign-in?${new URLSearchParams({ next: location.pathname.split("/").at(-1) + location.search })}`;

export async function signOut() {
  const response = await fetch("auth/sign-out", { method: "POST" }).catch(() => null);
  if (response?.ok) forgetKey();
  else alert("You are still signed in: the server did not end the session. Try again.");
}

// Back may bring a page from the browser's memory, with a key or an answer that is gone since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
