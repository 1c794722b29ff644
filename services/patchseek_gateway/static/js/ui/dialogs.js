// Modal dialogs. The browser traps focus in them, and gives it back when they close.

import { h, uniqueId } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { button, iconButton } from "./controls.js";
import { toast } from "./toasts.js";

/** Shows a <dialog>, and returns a signal that aborts when it closes. */
export function show(dialog) {
  const closed = new AbortController();
  dialog.addEventListener("close", () => {
    dialog.remove();
    closed.abort();
  });
  window.addEventListener("hashchange", () => dialog.close(), { signal: closed.signal });
  document.body.append(dialog);
  dialog.showModal();
  return closed.signal;
}

export function titledDialog(look, title, ...content) {
  const heading = h("h2", { id: uniqueId() }, title);
  const head = h(
    ".dialog-head",
    heading,
    iconButton("no", "Close", () => dialog.close()),
  );
  const dialog = h(`dialog.dialog${look}`, { "aria-labelledby": heading.id }, head, content);
  return dialog;
}

/** A form that closes once `submit` has succeeded, and shows the text that it gives, if any. */
export function formDialog(title, content, verb, submit, look = ".primary") {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.button${look}`, verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    try {
      const news = await submit();
      dialog.close();
      if (news) toast(news);
    } catch (error) {
      problem.textContent = sentence(error.message);
    }
    confirm.ariaBusy = null;
  };
  const cancel = button("Cancel", () => dialog.close());
  const form = h(
    "form",
    { onsubmit },
    h(".dialog-body", content),
    problem,
    h(".dialog-foot", cancel, confirm),
  );
  const dialog = titledDialog("", title, form);
  show(dialog);
  (form.querySelector("input, select") ?? cancel).focus();
}

export const confirmDeletion = (title, consequence, action, verb = "Delete") =>
  formDialog(title, h("p", consequence), verb, action, ".danger");
