// Keyboard shortcuts, named like "y", "arrowleft", "shift+enter" or "mod+z".

const TYPING = "input:not([type=checkbox]), textarea, select, [popover]";
const PRESSABLE = "button, a, input, summary";
const REPEATING = /arrow|page/;

export function keyName(event) {
  const key = event.key === " " ? "space" : event.key.toLowerCase();
  const shift = event.shiftKey && key.length > 1 ? "shift+" : "";
  return (event.ctrlKey || event.metaKey ? "mod+" : "") + shift + key;
}

export const topDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? null;

/** The shortcuts work while `dialog` is the top one; with null, while none is open. */
export function onKeys(actions, signal, dialog = null) {
  const handle = (event) => {
    if (!event.key || event.defaultPrevented || event.altKey || topDialog() !== dialog) return;
    const name = keyName(event);
    if (!Object.hasOwn(actions, name) || event.target.closest(TYPING)) return;
    if ((name === "enter" || name === "space") && event.target.closest(PRESSABLE)) return;
    event.preventDefault();
    // A key that is held down must not mark page after page.
    if (!event.repeat || REPEATING.test(name)) actions[name](event);
  };
  document.addEventListener("keydown", handle, { signal });
}
