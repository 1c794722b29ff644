// Trading the gateway's token for a cookie.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

const explain = (error) =>
  error.status === 401 ? "That is not this server's token." : error.message;

/** Signs in with #token=..., which leaves the address and the history at once. Gives any failure. */
export async function useTokenInAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return "";
  history.replaceState(null, "", "#/");
  return post("/login", { token }).then(() => "", explain);
}

export function signInForm(failure, onsuccess) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p.problem", { role: "alert" }, failure);
  const onsubmit = (event) => {
    event.preventDefault();
    post("/login", { token: token.value }).then(onsuccess, (error) => {
      problem.textContent = explain(error);
      token.select();
    });
  };
  queueMicrotask(() => token.focus());
  return h(
    "form.card.sign-in",
    { onsubmit },
    h(".state-icon", icon("lock")),
    h("h1", "Sign in"),
    field(
      "Token",
      token,
      "Patchseek prints it when it starts, at the end of its address. Or ask whoever runs this server.",
    ),
    problem,
    h("button.button.primary.large", "Sign in"),
  );
}
