// Dragging a threshold, or moving a category. The server scores each try.

import { fetchPage, fieldsOf, takeParts } from "./visits.js";

let asking = false;
/** @type {HTMLFormElement | null} */
let next = null;

/** While one try is being scored, only the latest of those that follow is kept.
 * @param {HTMLFormElement} form */
async function score(form) {
  next = form;
  if (asking) return;
  asking = true;
  document.documentElement.classList.add("busy");
  while (next) {
    /** @type {HTMLFormElement} */
    const tried = next;
    next = null;
    const answer = await fetchPage(`${tried.dataset.try}?${fieldsOf(tried)}`);
    if (answer && tried.isConnected && !next) takeParts(answer.page, ["bins"]);
    if (answer && tried.isConnected) takeParts(answer.page, ["trial"]);
  }
  asking = false;
  document.documentElement.classList.remove("busy");
}

/** Where each threshold lies across the picture. @param {Element} histogram */
function placesIn(histogram) {
  return (histogram.getAttribute("data-places") ?? "").split(" ").map(Number);
}

/** @param {Element} histogram @param {PointerEvent} event */
function dragTo(histogram, event) {
  const picture = histogram.querySelector("svg");
  const slider = histogram.querySelector("input");
  if (!picture || !slider) return;
  const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
    picture.getScreenCTM()?.inverse(),
  );
  const distances = placesIn(histogram).map((place) => Math.abs(place - x));
  const nearest = distances.indexOf(Math.min(...distances));
  if (nearest !== slider.valueAsNumber) {
    slider.valueAsNumber = nearest;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

export function attachAdjusting() {
  document.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.form?.dataset.try) return;
    const histogram = target.closest(".histogram");
    const place = histogram && placesIn(histogram)[target.valueAsNumber];
    histogram
      ?.querySelector("[data-part=handle]")
      ?.setAttribute("transform", `translate(${place} 0)`);
    score(target.form);
  });
  document.addEventListener("pointerdown", (event) => {
    const histogram = event.target instanceof Element && event.target.closest(".histogram");
    if (!histogram) return;
    event.preventDefault();
    histogram.setPointerCapture(event.pointerId);
    dragTo(histogram, event);
  });
  document.addEventListener("pointermove", (event) => {
    const { target } = event;
    if (
      target instanceof Element &&
      target.matches(".histogram") &&
      target.hasPointerCapture(event.pointerId)
    ) {
      dragTo(target, event);
    }
  });
}
