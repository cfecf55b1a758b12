// Asking the server for a page, and putting it in the place of this one.

/** @typedef {{parts?: string[] | undefined, remember?: boolean}} Manner */

/** @param {string} selector @param {ParentNode} root @returns {HTMLElement[]} */
export function all(selector, root = document) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(selector))];
}

/** @param {string} message */
export function warn(message) {
  for (const alert of all("#alert")) {
    alert.textContent = message;
    alert.hidden = false;
    alert.scrollIntoView({ block: "nearest" });
  }
}

/** The response and its page, or nothing if the server is gone.
 * @param {string} address @param {RequestInit} request */
export async function fetchPage(address, request = {}) {
  const answer = await fetch(address, request)
    .then(async (response) => ({ response, text: await response.text() }))
    .catch(() => null);
  for (const notice of all("#offline")) notice.hidden = answer !== null;
  if (!answer) return null;
  return {
    response: answer.response,
    page: new DOMParser().parseFromString(answer.text, "text/html"),
  };
}

/** Make a change, and keep the focus and which details are open. @param {() => void} change */
function keepingPlace(change) {
  const focused = document.activeElement?.id;
  const open = all("details[id][open]:not(.menu)").map((details) => details.id);
  change();
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {Document} page @param {string[]} ids */
export function takeParts(page, ids) {
  keepingPlace(() => {
    for (const id of ids) {
      const part = page.getElementById(id);
      if (part) document.getElementById(id)?.replaceWith(part);
    }
  });
}

let shownPath = location.pathname;

/** @param {Document} page */
function takePage(page) {
  const staying = location.pathname === shownPath && !all("[data-ask-again]").length;
  shownPath = location.pathname;
  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  if (staying) {
    const scrolled = all("[data-keep-scroll]").map((one) => [one.id, one.scrollLeft]);
    keepingPlace(() => document.body.replaceWith(page.body));
    for (const [id, left] of scrolled)
      document.getElementById(String(id))?.scrollTo(Number(left), 0);
    all("#alert:not([hidden])")[0]?.scrollIntoView({ block: "nearest" });
  } else {
    document.body.replaceWith(page.body);
    scrollTo(0, 0);
  }
  if (document.activeElement === document.body) {
    const [start] = [...(staying ? all(".canvas [aria-current]") : []), ...all("h1")];
    if (start && !start.hasAttribute("tabindex")) start.tabIndex = -1;
    start?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("encina:page"));
}

let queue = Promise.resolve();
let waiting = 0;

/** Requests go one at a time, in order. A function is called when its turn comes.
 * @param {string} address @param {RequestInit | (() => RequestInit)} request @param {Manner} manner */
export function send(address, request, { parts, remember = true } = {}) {
  waiting += 1;
  document.documentElement.classList.add("busy");
  queue = queue.then(async () => {
    const answer = await fetchPage(address, typeof request === "function" ? request() : request);
    if (answer) show(answer.response, answer.page, { parts, remember });
    waiting -= 1;
    if (!waiting && answer) askAgainSoon();
    if (!waiting) document.documentElement.classList.remove("busy");
  });
}

/** @param {Response} response @param {Document} page @param {Manner} manner */
function show(response, page, { parts, remember }) {
  const url = new URL(response.url);
  url.searchParams.delete("lang");
  const samePlace = url.pathname === location.pathname;
  if (!page.querySelector(".masthead")) {
    warn(page.body.textContent ?? "");
  } else if (samePlace && all("[data-ask-again]").length && all("[data-ask-again]", page).length) {
    takeParts(page, ["progress", "task"]);
  } else if (samePlace && parts?.every((id) => page.getElementById(id))) {
    takeParts(page, [...parts, "alert"]);
  } else {
    // A refused post is no place to come back to.
    if (response.ok || response.redirected) {
      history[remember && !samePlace ? "pushState" : "replaceState"](null, "", url);
    }
    takePage(page);
  }
}

function askAgainSoon() {
  if (!all("[data-ask-again]").length) return;
  setTimeout(() => {
    if (!waiting && all("[data-ask-again]").length) send(location.href, {}, { remember: false });
  }, 100);
}

/** @param {string} address */
export function visit(address) {
  send(address, {});
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
export function fieldsOf(form, submitter = null) {
  return new URLSearchParams(
    [...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]),
  );
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter @param {string[]} [parts] */
export function submit(form, submitter, parts) {
  const address = form.getAttribute("action") ?? "";
  const fields = fieldsOf(form, submitter);
  if (form.getAttribute("method") !== "post") {
    send(`${address}?${fields}`, {}, { parts });
    return;
  }
  send(
    address,
    () => {
      // An edit that waited behind this tab's own is not out of date.
      const revision = all("[name=revision]")[0]?.getAttribute("value");
      if (revision && fields.has("revision")) fields.set("revision", revision);
      return { method: "POST", body: fields };
    },
    { parts },
  );
}

// The server draws as much of a tree as the window has room for.
function tellWindow() {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs https
  document.cookie = `encina-window=${innerWidth}x${innerHeight}; path=/; samesite=strict`;
}
tellWindow();
addEventListener("resize", tellWindow);

const opening = new URL(location.href);
opening.searchParams.delete("token");
history.replaceState(null, "", opening);
askAgainSoon();
