// Choosing a session's generator and learner.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { method } from "../lib/format.js";
import { collectionLink } from "../lib/route.js";
import { collections } from "../shell/collections.js";
import { field, select } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";
import { pluginForm } from "../ui/plugin-form.js";

export async function chooseMethod(search) {
  const { session } = search;
  const { items } = await get("/plugins");
  const { indexes } = collections.named(session.collection);
  const nameOf = (one) => method(one.generator, one.generator_options);
  const generator = select(
    indexes.map((index, place) => [
      place,
      nameOf(index) + (index.state === "ready" ? "" : ", still indexing"),
    ]),
    indexes.findIndex((index) => nameOf(index) === nameOf(session)),
  );
  const library = h("a", { href: collectionLink(session.collection, "library") }, "library");
  const learner = pluginForm(
    "Learner",
    items.filter((one) => one.kind === "learner"),
    session.learner,
    session.learner_options,
  );
  const content = [
    field("Generator", generator, ["For another one, build its index in the ", library, "."]),
    learner.element,
  ];
  formDialog("Method", content, "Apply", () => {
    const [name, options] = learner.read();
    const index = indexes[generator.value];
    return search.change({
      generator: index.generator,
      generator_options: index.generator_options,
      learner: name,
      learner_options: options,
    });
  });
}
