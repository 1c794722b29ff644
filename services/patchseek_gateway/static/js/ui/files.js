// Files that the user chooses, drops or pastes.

import { upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { topDialog } from "../lib/keys.js";
import { icon } from "./icons.js";
import { dismissToast, reporting, toast } from "./toasts.js";

export const IMAGE_TYPES = "image/*,.heic,.heif,.avif,.tif,.tiff";

export function chooseFile(accept, take) {
  const input = h("input", {
    type: "file",
    accept,
    onchange: () => reporting(() => take(input.files[0])),
  });
  input.click();
}

export async function uploadExample(file) {
  toast(`Reading ${file.name}…`);
  const image = await upload("/images", file);
  dismissToast();
  return image;
}

/** Until `signal` aborts, a file that is dropped or pasted anywhere on the page goes to `take`. */
export function acceptFiles(invitation, take, signal) {
  const veil = h(".drop-veil", h("div", icon("upload"), invitation));
  const on = (type, listener) => document.addEventListener(type, listener, { signal });
  const receive = (event, { files }) => {
    veil.remove();
    if (!files.length) return;
    event.preventDefault();
    const [file] = files;
    if (!topDialog()) reporting(() => take(file));
  };
  on("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (!veil.isConnected && !topDialog()) document.body.append(veil);
  });
  on("dragleave", (event) => event.relatedTarget || veil.remove());
  on("drop", (event) => receive(event, event.dataTransfer));
  on("paste", (event) => receive(event, event.clipboardData));
}
