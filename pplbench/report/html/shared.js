"use strict";

const views = new Map();
const specOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

async function draw(figure, spec) {
  const controls = figure.querySelector(".controls");
  const earlier = views.get(figure);
  const drawing = (async () => {
    (await earlier)?.finalize();
    controls.replaceChildren();
    return vegaEmbed(figure.querySelector(".plot"), spec, { renderer: "svg", actions: false, bind: controls });
  })();
  views.set(figure, drawing);
  await drawing;
}

async function save(figure, type) {
  const { view } = await views.get(figure);
  const link = document.createElement("a");
  link.href = await view.toImageURL(type, type === "png" ? 3 : 1);
  link.download = `${figure.dataset.file}.${type}`;
  link.click();
}

// Cells without a value stay at the bottom, whichever way the rest are sorted.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const key = (row) => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent.trim();
  const order = heading.classList.contains("number") ? (a, b) => a - b : (a, b) => a.localeCompare(b);
  const compare = (a, b) => (a === "") - (b === "") || sign * order(a, b);
  body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b))));
}

function onChoice(show, first) {
  const chooser = document.getElementById("chooser");
  const choose = (number) => show(Number((chooser.value = number)));
  chooser.addEventListener("change", () => choose(chooser.value));
  for (const link of document.querySelectorAll("[data-choose]")) {
    link.addEventListener("click", () => choose(link.dataset.choose));
  }
  if (chooser.length) choose(first);
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => save(button.closest("figure"), button.dataset.save));
}
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
