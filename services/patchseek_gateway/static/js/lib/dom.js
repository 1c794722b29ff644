// Builds elements. Strings become text nodes, so nothing that a user wrote is ever parsed.

const SVG = "http://www.w3.org/2000/svg";

function build(create, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else if (typeof value === "boolean" && !name.startsWith("aria-"))
      element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, parts);
}

/** h("a.link", {href}, "text", child): the attributes are optional. */
export const h = (selector, ...parts) =>
  build((tag) => document.createElement(tag), selector, parts);
export const svg = (selector, ...parts) =>
  build((tag) => document.createElementNS(SVG, tag), selector, parts);

/** Replaces the children. Lists are flattened, and whatever is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** The content security policy forbids style attributes, but allows this. */
export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

let lastId = 0;
export const uniqueId = () => `id-${++lastId}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
