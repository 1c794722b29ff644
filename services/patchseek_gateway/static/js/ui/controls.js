// Buttons, fields and tabs.

import { h, uniqueId } from "../lib/dom.js";
import { prefs } from "../lib/prefs.js";
import { icon } from "./icons.js";
import { reporting } from "./toasts.js";

/**
 * While `action` is under way the button is busy; a failure is shown. `look` adds classes. With
 * `once`, a double click counts as one.
 */
export function button(text, action, { icon: name, look = "", key, once, ...attributes } = {}) {
  const onclick = async (event) => {
    if (element.ariaBusy || (once && event.detail > 1)) return;
    element.ariaBusy = "true";
    await reporting(action);
    element.ariaBusy = null;
  };
  const element = h(
    `button.button${look}`,
    { type: "button", onclick, ...attributes },
    name && icon(name),
    text && h("span", text),
    key && h("kbd", { "aria-hidden": true }, key),
  );
  return element;
}

export const iconButton = (name, label, action, attributes) =>
  button("", action, {
    icon: name,
    look: ".quiet.square",
    "aria-label": label,
    title: label,
    ...attributes,
  });

export const linkButton = (text, href, { icon: name, look = "", ...attributes } = {}) =>
  h(`a.button${look}`, { href, ...attributes }, name && icon(name), text);

/** A button that turns a preference on and off. */
export function toggle(text, pref, signal, options) {
  const element = button(text, () => (prefs[pref] = !prefs[pref]), { look: ".toggle", ...options });
  // After a click with a pointer, Enter and Space belong to the tiles again.
  element.addEventListener("click", (event) => event.detail && element.blur());
  const show = () => (element.ariaPressed = String(prefs[pref]));
  prefs.addEventListener(pref, show, { signal });
  show();
  return element;
}

export function sizeSlider() {
  const onchange = (event) => (prefs.size = event.target.valueAsNumber);
  const range = { type: "range", min: 140, max: 380, step: 40, value: prefs.size };
  // After a drag, the keys belong to the tiles again.
  const onclick = (event) => event.target.blur();
  const names = { "aria-label": "Tile size", title: "Tile size" };
  return h("input.size", { ...range, ...names, onchange, onclick });
}

export function field(label, control, hint) {
  control.id = uniqueId();
  const help = hint && h("p.hint", { id: uniqueId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  const look = control.type === "checkbox" ? ".field.check" : ".field";
  return h(look, h("label", { for: control.id }, label), control, help);
}

/** `choices` are [value, text] pairs. */
export const select = (choices, chosen, attributes = {}) =>
  h(
    "select",
    attributes,
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export const tab = (text, href, isCurrent) =>
  h("a.tab", { href, "aria-current": isCurrent ? "page" : null }, text);

/** A button with a panel that opens below it. `onopen` may fill the panel. */
export function dropdown(opener, panel, onopen) {
  panel.classList.add("dropdown");
  panel.popover = "auto";
  opener.popoverTargetElement = panel;
  panel.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const { left, bottom } = opener.getBoundingClientRect();
    panel.style.setProperty("--left", `${left}px`);
    panel.style.setProperty("--top", `${bottom + 6}px`);
    onopen?.();
  });
  return [opener, panel];
}
