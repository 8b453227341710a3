// The light or dark theme, which both pages share.

const NAME = "lineage-gql.theme";

/** Apply the chosen theme, and make the button switch to the other. */
export function applyTheme(button, onApplied = () => {}) {
  const theme = localStorage.getItem(NAME) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  button.textContent = other === "dark" ? "Dark theme" : "Light theme";
  button.onclick = () => {
    localStorage.setItem(NAME, other);
    applyTheme(button, onApplied);
  };
  onApplied(theme);
}
