/** Each call gives a new signal and aborts the one before, so that only the latest load shows. */
export function latest(outer) {
  let controller;
  outer?.addEventListener("abort", () => controller?.abort());
  return () => {
    controller?.abort();
    controller = new AbortController();
    if (outer?.aborted) controller.abort();
    return controller.signal;
  };
}
