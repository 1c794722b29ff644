// What this browser remembers. `prefs` fires an event named after each preference that changes.

const PREFIX = "patchseek:";
const DEFAULTS = { theme: null, collection: null, size: 180, crops: false, fold: true, heat: true };

// A browser may refuse storage, and the page then works without it.
export function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export function store(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {}
}

export const prefs = new EventTarget();
for (const [name, fallback] of Object.entries(DEFAULTS)) {
  let current = stored(name) ?? fallback;
  Object.defineProperty(prefs, name, {
    get: () => current,
    set(value) {
      store(name, (current = value));
      prefs.dispatchEvent(new Event(name));
    },
  });
}
