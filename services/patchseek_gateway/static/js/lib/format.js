// Numbers, dates and messages as people read them.

export const number = (value) => Math.round(value).toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");
export const nameOf = (image) => image.name ?? "File no longer there";

export const dateTime = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** A plugin with its options, such as "dino (detail fine)". */
export function method(name, options) {
  const settings = Object.entries(options).map(
    ([key, value]) => `${key.replaceAll("_", " ")} ${value}`,
  );
  return settings.length ? `${name} (${settings.join(", ")})` : name;
}
