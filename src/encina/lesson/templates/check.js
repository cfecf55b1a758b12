"use strict";
(() => {
  const bar = document.getElementById("progress");
  const cells = [...document.querySelectorAll(".cell input")];
  const choices = [...document.querySelectorAll(".choice")];
  const fields = [...document.querySelectorAll("main input, main textarea")];
  const storeName = "encina-" + document.querySelector(".code").textContent;

  // "0,846", ".846", "6/10" and "82 %" are all numbers as pupils write them.
  function read(text) {
    const plain = text.replace(/\s|%|bits?/gi, "").replace(/[,'’]/g, ".").replace("−", "-");
    const parts = plain.match(/^(-?(?:\d+\.?\d*|\.\d+))(?:\/(\d+))?$/);
    return parts ? Number(parts[1]) / Number(parts[2] ?? 1) : NaN;
  }

  // One of the messages on the bar, or "" for an empty cell.
  function judge(input) {
    if (!input.value.trim()) return "";
    const typed = read(input.value);
    if (!Number.isFinite(typed)) return "unread";
    const { accepted, answer, digits } = input.dataset;
    const reach = 1e-9 + (digits === undefined ? 0 : 0.5 * 10 ** -digits);
    const near = (value) => Math.abs(typed - value) <= reach;
    const exact = read(answer);
    if (near(exact)) return "right";
    if (accepted.split(" ").map(Number).some(near)) return "carried";
    return digits > 0 && typed === Number(exact.toFixed(1)) ? "short" : "wrong";
  }

  function show(holder, verdict) {
    const right = verdict === "right" || verdict === "carried";
    holder.classList.toggle("right", right);
    holder.classList.toggle("wrong", Boolean(verdict) && !right);
  }

  function check(input) {
    if (input.type === "radio") {
      const verdict = input.dataset.right === "1" ? "right" : "wrong";
      show(input.closest(".choice"), verdict);
      return verdict;
    }
    const verdict = judge(input);
    show(input.parentNode, verdict);
    input.setAttribute("aria-invalid", input.parentNode.classList.contains("wrong"));
    return verdict;
  }

  function report(verdict, answer) {
    bar.querySelector("b").textContent = bar.dataset.score
      .replace("{right}", document.querySelectorAll(".cell.right, .choice.right").length)
      .replace("{total}", cells.length + choices.length);
    const message = verdict ? bar.dataset[verdict].replace("{answer}", answer) : "";
    bar.querySelector("[role=status]").textContent = message;
  }

  // Answers outlive a reload but not the tab, as the next pupil may use the same computer.
  // A browser may forbid storage, and the sheet works without it.
  const ticked = (field) => field.type === "radio" || field.type === "checkbox";

  function save() {
    const values = fields.map((field) => (ticked(field) ? field.checked : field.value));
    try {
      sessionStorage.setItem(storeName, JSON.stringify(values));
    } catch {}
  }

  function restore() {
    try {
      JSON.parse(sessionStorage.getItem(storeName) ?? "[]").forEach((value, index) => {
        fields[index][ticked(fields[index]) ? "checked" : "value"] = value;
      });
    } catch {}
  }

  cells.forEach((input, index) => {
    input.addEventListener("change", () => report(check(input), input.dataset.answer));
    // No verdict while typing: it would let a pupil find the digits one by one.
    input.addEventListener("input", () => {
      show(input.parentNode, "");
      report("");
    });
    input.addEventListener("blur", () => input.value && report(check(input), input.dataset.answer));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") cells[index + 1]?.focus();
    });
  });
  for (const choice of choices) {
    choice.addEventListener("change", (event) => report(check(event.target)));
  }
  document.addEventListener("input", save);

  restore();
  [...cells, ...document.querySelectorAll(".choice :checked")].forEach(check);
  report("");
  bar.hidden = false;
})();
