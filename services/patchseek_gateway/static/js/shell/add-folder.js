import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { collectionLink, go } from "../lib/route.js";
import { field } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";

export function addFolder() {
  const folder = h("input", { type: "text", required: true, spellcheck: "false" });
  const hint = [
    "Its full path on the machine that runs Patchseek. It must lie in a folder that was allowed with ",
    h("code", "--root"),
    ". For any other, stop Patchseek and run ",
    h("code", "patchseek serve FOLDER"),
    ": your collections and concepts stay.",
  ];
  formDialog("Add a folder", field("Folder", folder, hint), "Add", async () => {
    go(collectionLink((await post("/collections", { folder: folder.value })).name));
  });
}
