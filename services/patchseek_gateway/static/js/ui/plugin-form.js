// Choosing a plugin and its options, from the JSON Schema that the plugin declares.

import { fill, h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { field, select } from "./controls.js";

/** Follows a reference, and looks through "this or null". */
function plain(schema, root) {
  const kinds = schema.anyOf?.filter((one) => one.type !== "null");
  if (kinds?.length === 1) return { ...plain(kinds[0], root), ...schema };
  return { ...root.$defs?.[schema.$ref?.split("/").at(-1)], ...schema };
}

/** An input, and a function that reads it. An empty input gives undefined: the plugin's default. */
function control(schema, value) {
  if (schema.enum) {
    const choices = schema.default === null ? [null, ...schema.enum] : schema.enum;
    const input = select(
      choices.map((one, index) => [index, String(one ?? "none")]),
      choices.indexOf(value),
    );
    return [input, () => choices[input.value]];
  }
  if (schema.type === "boolean") {
    const input = h("input", { type: "checkbox", checked: Boolean(value) });
    return [input, () => input.checked];
  }
  if (schema.type === "integer" || schema.type === "number") {
    const [min, max] = [
      schema.minimum ?? schema.exclusiveMinimum,
      schema.maximum ?? schema.exclusiveMaximum,
    ];
    const input = h("input", {
      type: "number",
      value,
      min,
      max,
      step: schema.type === "integer" ? 1 : "any",
    });
    return [input, () => (input.value ? input.valueAsNumber : undefined)];
  }
  const isText = schema.type === "string";
  const input = h("input", {
    type: "text",
    value: isText || value == null ? value : JSON.stringify(value),
  });
  return [
    input,
    () => (input.value ? (isText ? input.value : JSON.parse(input.value)) : undefined),
  ];
}

/** `read()` gives the chosen plugin's name and options. */
export function pluginForm(label, plugins, name, options = {}) {
  const [about, fields] = [h("p.hint"), h(".options")];
  let readers;
  const show = () => {
    const plugin = plugins.find((one) => one.name === choice.value);
    const values = plugin.name === name ? options : {};
    about.textContent = plugin.description;
    readers = [];
    const inputs = Object.entries(plugin.options.properties ?? {}).map(([key, declared]) => {
      const schema = plain(declared, plugin.options);
      const [input, read] = control(schema, values[key] ?? schema.default);
      readers.push([key, read]);
      return field(
        capital(key.replaceAll("_", " ")),
        input,
        schema.description?.replaceAll("`", ""),
      );
    });
    fill(fields, inputs);
  };
  const choice = select(
    plugins.map((one) => [one.name, one.name]),
    name,
    { onchange: show },
  );
  show();
  const head = field(label, choice);
  head.append(about);
  return {
    element: [head, fields],
    read: () => [choice.value, Object.fromEntries(readers.map(([key, read]) => [key, read()]))],
  };
}
