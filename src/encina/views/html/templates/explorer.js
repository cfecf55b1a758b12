"use strict";

// Everything here is an extra: the page reads in full without it. Users' text is only ever set
// as text, or copied from nodes that the page already holds.
const byId = (id) => document.getElementById(id);
const picture = byId("picture");
const boxes = [...picture.querySelectorAll("[data-node]")];
const branches = [...picture.querySelectorAll("[data-branch]")];
// By node: [question, [[answer, next node], ...]], or at a leaf [answer, the rows behind it].
const stops = JSON.parse(byId("stops").textContent);

function element(name, text, ...children) {
  const made = document.createElement(name);
  made.append(text, ...children);
  return made;
}

const entryOf = (node) => document.querySelector(`[data-entry="${node}"]`);
const nodeOf = (mark) => Number(mark.dataset.node ?? mark.dataset.branch);

function centre(box) {
  const frame = picture.getBoundingClientRect();
  const { left, width } = box.getBoundingClientRect();
  picture.scrollLeft += left + width / 2 - frame.left - frame.width / 2;
}

// Folding

const closed = new Set();

function refold() {
  for (const mark of [...boxes, ...branches]) {
    const entry = entryOf(nodeOf(mark));
    const below = (node) => node !== nodeOf(mark) && entryOf(node).contains(entry);
    mark.classList.toggle("tucked", [...closed].some(below));
    mark.classList.toggle("closed", closed.has(nodeOf(mark)));
  }
}

// What the picture has no room for unfolds in the outline.
function showInOutline(node) {
  select(null);
  stopWalking();
  const line = entryOf(node).querySelector(".line");
  for (let at = line.closest("details"); at; at = at.parentElement.closest("details")) {
    at.open = true;
  }
  if (line.tagName === "P") line.tabIndex = -1;
  line.scrollIntoView({ block: "center" });
  line.focus();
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
  const { kind } = selected.dataset;
  const folded = kind !== "question" || closed.has(nodeOf(selected));
  button.hidden = kind === "leaf";
  button.textContent = folded ? button.dataset.unfold : button.dataset.fold;
}

function inspect(box) {
  if (box.dataset.kind === "others") return showInOutline(nodeOf(box));
  stopWalking();
  select(box);
  labelFold();
  const entry = entryOf(nodeOf(box));
  const working = entry.querySelector(".working");
  byId("inspected").replaceChildren(
    element("h3", entry.querySelector("b").textContent),
    element("p", entry.querySelector(".detail").textContent),
    working?.cloneNode(true) ?? "",
  );
  byId("inspected").focus({ preventScroll: true });
  byId("inspector").scrollTop = 0;
  box.scrollIntoView({ block: "nearest" });
}

function toggleFold() {
  const node = nodeOf(selected);
  if (selected.dataset.kind === "folded") return showInOutline(node);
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
  const lit = new Set([0, ...trail.map((step) => step.next)]);
  picture.classList.add("walking");
  for (const mark of [...boxes, ...branches]) {
    mark.classList.toggle("lit", lit.has(nodeOf(mark)));
  }
  // Siblings share a stem, so the lit one is drawn last.
  for (const branch of picture.querySelectorAll("path.lit")) branch.parentNode.append(branch);
  const reached = boxes.findLast((box) => box.classList.contains("lit"));
  reached.scrollIntoView({ block: "nearest" });
  centre(reached);
}

function choices(question, ways) {
  const buttons = ways.map(([answer, next]) => {
    const button = element("button", answer);
    button.onclick = () => walk([...trail, { question, answer, next }]);
    return button;
  });
  const row = element("div", ...buttons);
  row.className = "toolbar";
  return row;
}

function walk(steps) {
  trail = steps;
  const [heading, rest] = stops[trail.at(-1)?.next ?? 0] ?? ["…", byId("walk").dataset.tooDeep];
  const arrived = typeof rest === "string";
  byId("answered").replaceChildren(
    ...trail.map((step) => element("li", `${step.question} `, element("b", step.answer))),
  );
  byId("asking").replaceChildren(
    element("h3", arrived ? `→ ${heading}` : heading),
    arrived ? element("p", rest) : choices(heading, rest),
  );
  byId("step-back").disabled = !trail.length;
  byId("walk").hidden = false;
  byId("asking").focus();
  lightTrail();
}

function startWalking() {
  select(null);
  closed.clear();
  refold();
  walk([]);
}

function closeWalk() {
  stopWalking();
  byId("start-walk").focus();
}

if (boxes.length > 1) {
  for (const box of boxes) {
    box.setAttribute("role", "button");
    box.setAttribute("tabindex", "0");
    box.addEventListener("click", () => inspect(box));
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      inspect(box);
    });
  }
  byId("fold").onclick = toggleFold;
  byId("close-inspector").onclick = closeInspector;
  byId("start-walk").onclick = startWalking;
  byId("step-back").onclick = () => walk(trail.slice(0, -1));
  byId("close-walk").onclick = closeWalk;
  byId("panels").addEventListener("keydown", (event) => {
    if (event.key === "Escape") (selected ? closeInspector : closeWalk)();
  });
  byId("invitation").hidden = false;
  centre(boxes[0]);
}
