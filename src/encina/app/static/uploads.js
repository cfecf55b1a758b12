// Files that are chosen, dropped anywhere on the page, or pasted.

import { all, send, submit, warn } from "./visits.js";

/** The files go end to end in one body, which the server keeps in memory.
 * @param {HTMLElement} input @param {File[]} files */
async function upload(input, files) {
  if (!files.length) return;
  if (files.reduce((total, file) => total + file.size, 0) > Number(input.dataset.most)) {
    warn(input.dataset.tooLarge ?? "");
    return;
  }
  try {
    await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer()));
  } catch {
    warn(input.dataset.unreadable ?? "");
    return;
  }
  const url = new URL(input.dataset.upload ?? "", location.href);
  for (const file of files.sort((one, other) => one.name.localeCompare(other.name))) {
    url.searchParams.append("name", file.name);
    url.searchParams.append("size", String(file.size));
  }
  send(url.href, { method: "POST", body: new Blob(files) });
}

export function attachUploads() {
  const marks = document.documentElement.classList;
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.dataset.upload) {
      upload(target, [...(target.files ?? [])]);
    }
  });
  // Left alone, the browser would leave the page to show the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    marks.add("dragging");
  });
  document.addEventListener("dragleave", () => marks.remove("dragging"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    marks.remove("dragging");
    const zone = event.target instanceof Element ? event.target.closest(".dropzone") : null;
    const [input] = all("[data-upload]", zone ?? document);
    if (input) upload(input, [...(event.dataTransfer?.files ?? [])]);
  });
  document.addEventListener("paste", (event) => {
    const [field] = all("[data-paste]");
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (
      field instanceof HTMLTextAreaElement &&
      field.form &&
      event.target !== field &&
      text.includes("\n")
    ) {
      field.value = text;
      submit(field.form, null);
    }
  });
}
