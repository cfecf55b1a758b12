// Keeps a class's pages up to date. An element names the address that has its next self.

import { all, fetchPage, takeParts } from "./visits.js";

const PAUSE = 2000;

async function look() {
  const [part] = all("[data-watch]");
  if (part?.dataset.watch && !document.hidden) {
    const answer = await fetchPage(part.dataset.watch, { signal: AbortSignal.timeout(4 * PAUSE) });
    const next = answer?.page.getElementById(part.id);
    // Replacing a button between its press and its release would lose the click.
    const idle = part.isConnected && !document.querySelector("a:active, button:active");
    if (answer && next && idle && !next.isEqualNode(part)) {
      takeParts(answer.page, [part.id, ...(part.dataset.with?.split(" ") ?? [])]);
    }
  }
  setTimeout(look, PAUSE);
}

setTimeout(look, PAUSE);
