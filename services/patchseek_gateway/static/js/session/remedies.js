// What to offer when a session has no results to show.

import { collectionLink, isFiltered, sessionLink } from "../lib/route.js";
import { nothingIndexed } from "../collection/browse.js";
import { collections } from "../shell/collections.js";
import { button, linkButton } from "../ui/controls.js";
import { emptyState } from "../ui/states.js";
import { chooseMethod } from "./method.js";

const METHOD_AT_FAULT = [409, 422, 424];

/** Options for `Stage.load`. */
export const rankingTexts = (search) => ({
  waiting: "Ranking the images…",
  failure: "The images could not be ranked",
  remedies: (error) =>
    METHOD_AT_FAULT.includes(error.status) &&
    button("Choose another method", () => chooseMethod(search)),
});

export function noResults(search, filters) {
  const { id, collection: name } = search.session;
  const collection = collections.named(name);
  if (isFiltered()) return filters.nothingPasses();
  if (!collection.indexed) return nothingIndexed(name);
  if (collection.indexes.some((index) => index.state === "indexing")) {
    const library = linkButton("See the progress", collectionLink(name, "library"));
    return emptyState(
      "image",
      "Waiting for more images",
      "More will appear here as they are indexed.",
      library,
    );
  }
  const marks = linkButton("See the marks", sessionLink(id, "marks"), { look: ".primary" });
  return emptyState(
    "yes",
    "Every image has a mark",
    "Check your marks, export them, or save what was learned as a concept.",
    marks,
  );
}
