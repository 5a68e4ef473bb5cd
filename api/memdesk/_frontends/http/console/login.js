import { request } from "./api.js";
import { fill, h } from "./dom.js";
import { storeToken } from "./token.js";

export const brand = () => h("div.brand", null, h("img", { src: "console/logo.svg", alt: "" }), "memdesk");

export function login(onSignedIn, notice) {
  const field = h("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const lasting = h("input", { type: "checkbox" });
  const problem = h("p.problem", { role: "alert" }, notice);
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = field.value.trim();
    const wrong = "That token is wrong, or has been revoked.";
    if (!/^[ -~]+$/.test(token)) return fill(problem, wrong); // Not valid in a header.
    try {
      await request("GET", "me", { token });
    } catch (error) {
      field.select();
      return fill(problem, error.status === 401 ? wrong : error.message);
    }
    storeToken(token, lasting.checked);
    return onSignedIn();
  };
  return h(
    "main.login",
    null,
    h(
      "form.card",
      { onsubmit },
      brand(),
      h("h1", null, "Sign in"),
      h(
        "p",
        null,
        "To see your token, run ",
        h("code", null, "memdesk token show"),
        " where the server runs.",
      ),
      h("input", { hidden: true, autocomplete: "username", value: "memdesk" }), // For password managers.
      h("label.field", null, "Token", field),
      h("label.tick", null, lasting, "Stay signed in after this tab closes"),
      problem,
      h("button.primary", null, "Sign in"),
    ),
  );
}
