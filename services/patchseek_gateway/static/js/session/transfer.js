// Taking a session's work out, and bringing marks in.

import { call, get, post, upload, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, percent, plural } from "../lib/format.js";
import { currentFilters, isFiltered } from "../lib/route.js";
import { field, select } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";

const FORMATS = [
  ["csv", "CSV, for a spreadsheet"],
  ["coco", "COCO annotations"],
  ["coco+images", "COCO annotations with the images"],
  ["yolo", "YOLO data set"],
  ["images", "Zip of the images"],
  ["crops", "Zip of the crops"],
];

const download = (href) => h("a", { href, download: "" }).click();

export function exportDialog(search, chosen = "marks") {
  const cutoff = search.estimate?.cutoff;
  const extents = [
    ["marks", "My marks"],
    ["top", "My marks and the best predictions"],
    cutoff && [
      "cutoff",
      `My marks and the ${number(cutoff.count)} predictions above the cut-off (about ${percent(cutoff.precision)} right)`,
    ],
    ["all", "My marks and the whole ranking"],
  ];
  const top = h("input", { type: "number", min: 1, step: 1, value: 200, required: true });
  const topField = field("How many predictions", top);
  const showTop = () => (topField.hidden = top.disabled = extent.value !== "top");
  const [format, extent] = [
    select(FORMATS, "csv"),
    select(extents.filter(Boolean), chosen, { onchange: showTop }),
  ];
  const filtered = h("input", { type: "checkbox", checked: true });
  showTop();
  const content = [
    field("What", extent, [
      "Your marks and boxes are kept apart from predictions.",
      !search.estimate?.left && " To stop where the matches end, first ask “How many are left?”",
    ]),
    topField,
    field("Format", format),
    isFiltered() && field("Keep to the current filters", filtered),
  ];
  formDialog("Export", content, "Download", async () => {
    const [name, withImages] = format.value.split("+");
    const query = {
      ...(filtered.checked && currentFilters()),
      format: name,
      with_images: withImages && true,
      content: extent.value === "marks" ? "marks" : "both",
      top: extent.value === "top" ? top.value : null,
      cutoff: extent.value === "cutoff" || null,
    };
    const path = `${search.path}/export`;
    await search.outbox.flush();
    // A link cannot report a refusal, and the answer to HEAD does not say why.
    await call("HEAD", path, { query }).catch(() => get(path, query));
    download(url(path, query));
  });
}

export function importMarks(search) {
  const file = h("input", { type: "file", accept: ".csv,.tsv,.txt", required: true });
  const hint =
    "Columns: file and label (yes, no or unsure), and x0, y0, x1, y1 for a box. A row replaces that image's mark.";
  formDialog("Import marks", field("CSV file", file, hint), "Import", async () => {
    await search.outbox.flush();
    const { stored, skipped } = await upload(`${search.path}/marks/import`, file.files[0]);
    await search.reloadMarks();
    search.forgetHistory();
    search.relearn();
    return `Imported ${plural(stored, "mark")}.${skipped ? ` ${plural(skipped, "row")} had no label.` : ""}`;
  });
}

export function saveConcept(search) {
  const name = h("input", {
    type: "text",
    value: search.session.name,
    required: true,
    maxlength: 200,
  });
  const asFile = h("input", { type: "checkbox" });
  const hint = "It holds what your marks have taught so far, and can search any collection.";
  formDialog(
    "Save as a concept",
    [field("Name", name, hint), field("Also download it as a file", asFile)],
    "Save",
    async () => {
      await search.outbox.flush();
      const concept = await post("/concepts", { session: search.session.id, name: name.value });
      if (asFile.checked) download(url(`/concepts/${concept.id}/file`));
      return `“${concept.name}” is saved under Concepts.`;
    },
  );
}
