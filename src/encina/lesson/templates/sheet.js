// Fills in, checks and keeps a worksheet. Its verdicts come with the page, or else from a server.
(() => {
  /** @typedef {{text: string, plain: string | null}} Typed */
  /** @typedef {{verdict: string, answer?: string}} Result */
  const bar = document.getElementById("progress");
  const { store, server } = bar.dataset;
  /** @type {Map<string, HTMLInputElement>} a choice is its fieldset */
  const blanks = new Map();
  for (const blank of document.querySelectorAll("[data-blank]")) {
    blanks.set(blank.getAttribute("data-blank"), /** @type {HTMLInputElement} */ (blank));
  }
  const cells = [...blanks.values()].filter((blank) => blank.dataset.unit);
  const total = cells.length + document.querySelectorAll(".choice").length;
  const MOST_DECIMALS = 3;

  // A browser may forbid storage, and the sheet works without it.
  /** @type {Record<string, string>} every answer; with a server, those that it has yet to get */
  let kept = {};
  try {
    kept = JSON.parse(localStorage.getItem(store) ?? "{}");
  } catch {}

  function keep() {
    try {
      if (Object.keys(kept).length) localStorage.setItem(store, JSON.stringify(kept));
      else localStorage.removeItem(store);
    } catch {}
  }

  /** "0,846", ".846", "6/10" and "60 %" as a number with the decimals typed; null if it is none.
   * @param {string} text @param {string} unit */
  function plain(text, unit) {
    const bare = text
      .replace(/\s|bits?/gi, "")
      .replace(/[,'’]/g, ".")
      .replace("−", "-");
    const parts = bare.match(/^(-?(?=\.?\d)\d*\.?(\d*))(?:\/(\d+)|(%))?$/);
    if (!parts) return null;
    const [, number, decimals, divisor, percent] = parts;
    const shift = percent && unit === "share" ? 2 : 0;
    const value = Number(number) / Number(divisor ?? 10 ** shift);
    const digits = divisor ? MOST_DECIMALS : Math.min(decimals.length + shift, MOST_DECIMALS);
    return Number.isFinite(value) ? (value + 1e-9).toFixed(digits) : null;
  }

  /** @param {HTMLInputElement} blank */
  function textOf(blank) {
    if (!blank.matches(".choice")) return blank.value;
    return JSON.parse(blank.querySelector(":checked")?.getAttribute("value") ?? '""');
  }

  /** @param {HTMLInputElement} blank @param {string} text */
  function fill(blank, text) {
    if (!blank.matches(".choice")) blank.value = text;
    for (const radio of blank.querySelectorAll("input")) {
      radio.checked = JSON.parse(radio.value) === text;
    }
  }

  /** @param {HTMLInputElement} blank @returns {Typed} */
  function typed(blank) {
    const text = textOf(blank);
    return { text, plain: blank.dataset.unit ? plain(text, blank.dataset.unit) : text };
  }

  /** @param {string} message */
  function say(message) {
    bar.querySelector("b").textContent = bar.dataset.score
      .replace("{right}", String(document.querySelectorAll(".cell.right, .choice.right").length))
      .replace("{total}", String(total));
    bar.querySelector("[role=status]").textContent = message;
  }

  /** @param {HTMLInputElement} blank @param {Result} result */
  function show(blank, { verdict, answer = "" }) {
    const holder = blank.closest(".cell, .choice");
    if (!holder) return;
    if (verdict === "wrong" && typed(blank).plain === null) verdict = "unread";
    const right = verdict === "right" || verdict === "carried";
    holder.classList.toggle("right", right);
    const wrong = holder.classList.toggle("wrong", Boolean(verdict) && !right);
    if (blank.dataset.unit) {
      blank.setAttribute("aria-invalid", String(wrong));
      blank.style.setProperty("--typed", `${blank.value.length + 1}ch`);
    }
    say(verdict ? bar.dataset[verdict].replace("{answer}", answer) : "");
  }

  /** @param {HTMLInputElement} blank */
  function checkHere(blank) {
    const { text, plain } = typed(blank);
    const verdict = text.trim() && (JSON.parse(blank.dataset.verdicts ?? "{}")[plain] ?? "wrong");
    show(blank, { verdict, answer: blank.dataset.answer });
  }

  let sending = false;
  async function send() {
    // A number that is still being typed would count as a try.
    const ready = (/** @type {string} */ id) => !blanks.get(id).matches(".cell :focus:not(.done)");
    const answers = Object.keys(kept)
      .filter(ready)
      .map((id) => ({ id, ...typed(blanks.get(id)) }));
    if (sending || !answers.length) return;
    sending = true;
    try {
      const response = await fetch(server, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(answers.map((one) => ({ ...one, id: Number(one.id) }))),
        signal: AbortSignal.timeout(8000),
      });
      if (!response.ok) throw new Error(response.statusText);
      const results = await response.json();
      say("");
      answers.forEach(({ id, text }, index) => {
        if (kept[id] !== text) return;
        delete kept[id];
        show(blanks.get(id), results[index]);
      });
      keep();
      setTimeout(send);
    } catch {
      say(bar.dataset.waiting);
    }
    sending = false;
  }

  for (const [id, blank] of blanks) {
    const check = () => {
      blank.classList.add("done");
      if (server) send();
      else checkHere(blank);
    };
    // No verdict while typing: it would let a pupil find the digits one by one.
    blank.addEventListener("input", () => {
      kept[id] = textOf(blank);
      keep();
      blank.classList.remove("done");
      show(blank, { verdict: "" });
    });
    blank.addEventListener("change", check);
    blank.addEventListener("blur", () => blank.value && check());
    blank.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !cells.includes(blank)) return;
      check();
      const next = cells[cells.indexOf(blank) + 1];
      if (next?.closest("section") === blank.closest("section")) next.focus();
    });
  }

  const clear = document.getElementById("clear");
  const clearLabel = clear?.textContent;
  clear?.addEventListener("click", () => {
    if (clear.textContent === clearLabel) {
      clear.textContent = bar.dataset.sure;
      return;
    }
    kept = {};
    keep();
    for (const blank of blanks.values()) {
      fill(blank, "");
      show(blank, { verdict: "" });
    }
    clear.textContent = clearLabel;
  });
  clear?.addEventListener("blur", () => {
    clear.textContent = clearLabel;
  });

  for (const [id, saved] of Object.entries(JSON.parse(bar.dataset.saved ?? "{}"))) {
    if (id in kept) continue;
    fill(blanks.get(id), saved.text);
    show(blanks.get(id), saved);
  }
  for (const [id, text] of Object.entries(kept)) {
    if (!blanks.has(id)) delete kept[id];
    else fill(blanks.get(id), text);
    if (!server && id in kept) checkHere(blanks.get(id));
  }
  say(!server && Object.keys(kept).length ? bar.dataset.restored : "");
  bar.hidden = false;
  if (server) {
    send();
    setInterval(send, 3000);
  }
})();
