import { h } from "../lib/dom.js";

/** A scrolling page with a heading. */
export const sheet = (title, about, actions, ...content) =>
  h(
    ".sheet",
    h(
      ".sheet-body",
      h(".sheet-head", h("div", h("h1", title), h("p", about)), h(".row", actions)),
      content,
    ),
  );
