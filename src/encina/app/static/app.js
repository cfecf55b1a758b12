// The server draws every page. This fetches them without a reload, so that focus and scrolling
// stay put and a stopped server can be told plainly.

import { attachAdjusting } from "./adjusting.js";
import { attachUploads } from "./uploads.js";
import { all, send, submit, visit } from "./visits.js";

/** @param {Event} event @param {string} selector */
function within(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

document.addEventListener("click", (event) => {
  for (const menu of all(".menu[open]")) {
    if (!within(event, ".menu summary")) menu.removeAttribute("open");
  }
  if (within(event, "[data-print]")) print();
  const link = within(event, "a[href]:not([download], [target]), [data-href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const address = link.getAttribute("href") ?? link.getAttribute("data-href") ?? "";
  if (new URL(address, location.href).origin !== location.origin || address.startsWith("#")) return;
  event.preventDefault();
  if (link instanceof SVGElement) link.focus({ preventScroll: true });
  visit(address);
});

document.addEventListener("keydown", (event) => {
  const box = within(event, "[data-href]");
  if (box && (event.key === "Enter" || event.key === " ")) {
    event.preventDefault();
    visit(box.getAttribute("data-href") ?? "");
    return;
  }
  const [menu] = all(".menu[open]");
  if (menu && event.key === "Escape") {
    menu.removeAttribute("open");
    return;
  }
  if (within(event, "textarea, input:not([type=range], [type=checkbox])")) return;
  const letter = event.shiftKey && event.key.toLowerCase() === "z" ? "y" : event.key;
  const keys = (event.ctrlKey || event.metaKey ? "Control+" : "") + letter;
  const control = all("[data-key]").find((element) => element.dataset.key === keys);
  if (control) {
    event.preventDefault();
    control.click();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  if (!form.dataset.confirm || confirm(form.dataset.confirm)) submit(form, event.submitter);
});

// A live form is sent at each change. A field that names its parts leaves the rest of the page be.
document.addEventListener("change", (event) => {
  const field = event.target;
  if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) return;
  if (field.form?.hasAttribute("data-live") && field.type !== "file") {
    submit(field.form, null, field.dataset.parts?.split(" "));
  }
});

addEventListener("popstate", () => send(location.href, {}, { remember: false }));

attachUploads();
attachAdjusting();
