"use strict";

// Everything here is an extra: the page reads in full without it. Users' text is only ever set
// as text, or copied from nodes that the page already holds.
const byId = (id) => document.getElementById(id);
const picture = byId("picture");
const wholeTree = picture.firstElementChild;
// By node: [question, [[answer, next node], ...]], or at a leaf [answer, the rows behind it].
const stops = JSON.parse(byId("stops").textContent);

function element(name, text, ...children) {
  const made = document.createElement(name);
  made.append(text, ...children);
  return made;
}

const entries = new Map(
  [...document.querySelectorAll("[data-entry]")].map((entry) => [
    +entry.getAttribute("data-entry"),
    entry,
  ]),
);
const nodeOf = (mark) => Number(mark.dataset.node ?? mark.dataset.branch);
const marks = () => picture.querySelectorAll("[data-node], [data-branch]");
/** @type {(node: number) => SVGElement} */
const boxOf = (node) => picture.querySelector(`[data-node="${node}"]:not([data-kind="others"])`);
const lineOf = (node, part) => entries.get(node).querySelector(`.line ${part}`).textContent;

// The nodes from the root down to this one.
function pathTo(node) {
  const above = entries.get(node).parentElement.closest("[data-entry]");
  return above ? [...pathTo(+above.getAttribute("data-entry")), node] : [node];
}

function centre(box) {
  box.scrollIntoView({ block: "nearest" });
  const frame = picture.getBoundingClientRect();
  const { left, width } = box.getBoundingClientRect();
  picture.scrollLeft += left + width / 2 - frame.left - frame.width / 2;
}

// New buttons or boxes appear under the finger, so a double tap would choose one of them too.
function ignoreSecondTap() {
  document.body.classList.add("settling");
  setTimeout(() => document.body.classList.remove("settling"), 450);
}

// Folding. A branch that had no room has a drawing of its own, which takes the picture's place.

const closed = new Set();
/** @type {(top: number) => HTMLTemplateElement} */
const drawingOf = (top) => document.querySelector(`template[data-top="${top}"]`);
let shownTop = null;

function refold() {
  for (const mark of marks()) {
    const entry = entries.get(nodeOf(mark));
    const below = (node) => node !== nodeOf(mark) && entries.get(node).contains(entry);
    mark.classList.toggle("tucked", [...closed].some(below));
    mark.classList.toggle("closed", closed.has(nodeOf(mark)));
  }
}

function show(top) {
  shownTop = top;
  picture.replaceChildren(top === null ? wholeTree : drawingOf(top).content.cloneNode(true));
  for (const box of picture.querySelectorAll("[data-node]")) {
    box.setAttribute("role", "button");
    box.setAttribute("tabindex", "0");
  }
  closed.clear();
  refold();
  const path = pathTo(top ?? 0);
  const steps = path
    .slice(1)
    .map((node, at) => `${lineOf(path[at], "b")} ${lineOf(node, ".branch")}`);
  byId("reached").textContent = steps.join("  ›  ");
  byId("ascent").hidden = top === null;
}

// Show the first drawing that holds the end of `path`, or gets nearest to it.
function reveal(path) {
  show(null);
  for (let last = path.findLast(boxOf); last !== path.at(-1); last = path.findLast(boxOf)) {
    if (last === shownTop || !drawingOf(last)) break;
    show(last);
  }
  return boxOf(path.findLast(boxOf));
}

function goUp() {
  select(null);
  stopWalking();
  const box = reveal(pathTo(shownTop));
  box.focus();
  centre(box);
}

// One node's working

let selected = null;

function select(box) {
  selected?.classList.remove("selected");
  selected = box;
  box?.classList.add("selected");
  byId("inspector").hidden = !box;
}

function labelFold() {
  const button = byId("fold");
  button.hidden = selected.dataset.kind !== "question";
  button.textContent = closed.has(nodeOf(selected)) ? button.dataset.unfold : button.dataset.fold;
}

function inspect(box) {
  const node = nodeOf(box);
  const { kind, opens } = box.dataset;
  if (opens && drawingOf(opens)) {
    ignoreSecondTap();
    show(Number(opens));
    return inspect(boxOf(opens));
  }
  stopWalking();
  select(box);
  labelFold();
  byId("inspected").replaceChildren(
    element("h3", lineOf(node, "b")),
    element("p", lineOf(node, ".detail")),
    opens ? element("p", byId("panels").dataset.tooDeep) : "",
    kind === "others" ? "" : (entries.get(node).querySelector(".working")?.cloneNode(true) ?? ""),
  );
  byId("inspected").focus({ preventScroll: true });
  byId("inspector").scrollTop = 0;
  centre(box);
}

function toggleFold() {
  const node = nodeOf(selected);
  if (node === shownTop) return goUp();
  if (!closed.delete(node)) closed.add(node);
  refold();
  labelFold();
}

function closeInspector() {
  selected.focus();
  select(null);
}

// Walking one case

let trail = [];

function stopWalking() {
  byId("walk").hidden = true;
  picture.classList.remove("walking");
}

function lightTrail() {
  const path = [0, ...trail.map((step) => step.next)];
  const reached = reveal(path);
  picture.classList.add("walking");
  for (const mark of marks()) mark.classList.toggle("lit", path.includes(nodeOf(mark)));
  // Siblings share a stem, so the lit one is drawn last.
  for (const branch of picture.querySelectorAll("path.lit")) branch.parentNode.append(branch);
  centre(reached);
}

function choices(question, ways) {
  const buttons = ways.map(([answer, next]) => {
    const button = element("button", answer);
    button.onclick = () => {
      ignoreSecondTap();
      walk([...trail, { question, answer, next }]);
    };
    return button;
  });
  const row = element("div", ...buttons);
  row.className = "toolbar";
  return row;
}

function walk(steps) {
  trail = steps;
  const [heading, rest] = stops[trail.at(-1)?.next ?? 0] ?? ["…", byId("panels").dataset.tooDeep];
  const arrived = typeof rest === "string";
  byId("answered").replaceChildren(
    ...trail.map((step) => element("li", `${step.question} `, element("b", step.answer))),
  );
  byId("asking").replaceChildren(
    element("h3", arrived ? `→ ${heading}` : heading),
    arrived ? element("p", rest) : choices(heading, rest),
  );
  byId("step-back").toggleAttribute("disabled", !trail.length);
  byId("walk").hidden = false;
  byId("asking").focus();
  lightTrail();
}

function startWalking() {
  select(null);
  walk([]);
}

function closeWalk() {
  stopWalking();
  byId("start-walk").focus();
}

function choose(event) {
  const box = event.target.closest("[data-node]");
  if (!box || (event.key && event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  inspect(box);
}

if (entries.size > 1) {
  show(null);
  picture.addEventListener("click", choose);
  picture.addEventListener("keydown", choose);
  byId("go-up").onclick = goUp;
  byId("fold").onclick = toggleFold;
  byId("close-inspector").onclick = closeInspector;
  byId("start-walk").onclick = startWalking;
  byId("step-back").onclick = () => walk(trail.slice(0, -1));
  byId("close-walk").onclick = closeWalk;
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (selected) closeInspector();
    else if (!byId("walk").hidden) closeWalk();
  });
  window.addEventListener("beforeprint", () => {
    select(null);
    show(null);
  });
  byId("invitation").hidden = false;
  picture.scrollLeft = boxOf(0).getBoundingClientRect().x - picture.clientWidth / 2;
}
