// The acorns to play with. The page brings every gain that they can give; this only counts.
(() => {
  /** @type {HTMLElement} */
  const area = document.querySelector(".playground");
  if (!area) return;
  const gains = JSON.parse(area.dataset.gains);
  const acorns = [...area.querySelectorAll("button")];
  const slider = area.querySelector("input");
  const [byWater, bySun] = area.querySelectorAll(".meter");

  /** @param {(acorn: HTMLElement) => boolean} isYes */
  function gain(isYes) {
    const sprouted = acorns.filter((acorn) => !acorn.firstElementChild.hasAttribute("hidden"));
    const inside = sprouted.filter(isYes).length;
    return gains[`${acorns.filter(isYes).length} ${inside} ${sprouted.length - inside}`];
  }

  /** @param {Element} holder @param {number} value @param {string} side @param {string} full */
  function show(holder, value, side, full) {
    holder.querySelector("output").value = value.toFixed(3).replace(".", area.dataset.mark);
    const share = value / Number(area.dataset.most);
    holder.querySelector("i").style.setProperty(side, `calc(${share} * ${full})`);
  }

  function draw() {
    show(
      byWater,
      gain((acorn) => acorn.dataset.watered === "1"),
      "width",
      "100%",
    );
    area.querySelectorAll(".curve > span").forEach((bar, index) => {
      const threshold = Number(slider.min) + index;
      const value = gain((acorn) => Number(acorn.dataset.sun) >= threshold);
      show(bar, value, "height", "4.5em");
      if (bar.classList.toggle("chosen", threshold === slider.valueAsNumber)) {
        bySun.querySelector("b").textContent = bar.getAttribute("data-question");
        show(bySun, value, "width", "100%");
      }
    });
  }

  for (const acorn of acorns) {
    acorn.addEventListener("click", () => {
      for (const label of acorn.children) label.toggleAttribute("hidden");
      acorn.classList.toggle("changed");
      draw();
    });
  }
  slider.addEventListener("input", draw);
  draw();
  area.hidden = false;
})();
