// The key that both pages send. It is kept until the tab closes, and never on disk.

const NAME = "lineage-gql.secret";

export const storedSecret = () => sessionStorage.getItem(NAME);
export const storeSecret = (secret) => sessionStorage.setItem(NAME, secret);

/** Reload too, so that nothing that the key showed stays on the screen. */
export function forgetKey() {
  sessionStorage.removeItem(NAME);
  location.reload();
}
