// A figure's specification is that of its saved file. On the page it has no title, and takes the page's width.

const REACH_PX = 30; // from a finger to the point that it means
const figureStates = new Map();
const specOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

// Draws it unless it is already as asked for. `key` stands for whatever `makeSpec` depends on, which gives null if nothing is left to draw.
function draw(figure, key, makeSpec, onPick) {
  const plot = figure.querySelector(".plot");
  const earlier = figureStates.get(figure);
  const wanted = JSON.stringify([key, plot.clientWidth]);
  if (earlier?.wanted === wanted) return earlier.drawing;
  const state = { wanted, spec: makeSpec(), onPick };
  figureStates.set(figure, state);
  state.drawing = (async () => {
    const previous = await earlier?.drawing;
    await new Promise(setTimeout); // lets the page paint
    if (figureStates.get(figure) !== state) return previous;
    previous?.finalize();
    for (const button of figure.querySelectorAll("[data-save]")) button.disabled = !state.spec;
    figure.querySelector(".readout").textContent = state.spec ? "" : "No cell is left to draw. Tick a PPL, or choose something else.";
    if (!state.spec) return plot.replaceChildren();
    plot.style.minHeight = `${plot.clientHeight}px`; // so that the page does not jump meanwhile
    const drawn = await vegaEmbed(plot, forThePage(state.spec, JSON.parse(wanted)[1]), { renderer: "svg", actions: false });
    plot.style.minHeight = "";
    makePointsReachable(figure);
    return drawn;
  })();
  return state.drawing;
}

function forThePage(spec, width) {
  const { title, config, ...rest } = spec;
  const axis = { ...config.axis, labelLimit: 0.42 * width };
  const legend = { ...config.legend, labelLimit: width - 110 };
  return { ...rest, width, autosize: { type: "fit-x", contains: "padding" }, config: { ...config, axis, legend } };
}

// The points that have something to say, in reading order.
function pointsIn(figure) {
  const points = [...figure.querySelectorAll(".mark-symbol.role-mark > *")].filter((each) => each.__data__.tooltip);
  const inRows = figureStates.get(figure).spec?.height.step;
  return points.sort(({ __data__: a }, { __data__: b }) => (inRows ? a.y - b.y : a.x - b.x));
}

const describe = (point) => Object.entries(point.__data__.tooltip).map(([name, value]) => `${name}: ${value}`).join("; ");

function makePointsReachable(figure) {
  const points = pointsIn(figure);
  for (const point of points) {
    point.setAttribute("role", "button");
    point.removeAttribute("aria-roledescription");
    point.setAttribute("aria-label", describe(point));
    point.tabIndex = -1;
  }
  const first = figureStates.get(figure).onPick ? points.at(-1) : points[0];
  if (first) first.tabIndex = 0;
}

function pointOut(figure, point) {
  for (const other of pointsIn(figure)) other.tabIndex = other === point ? 0 : -1;
  figure.querySelector(".readout").textContent = describe(point);
}

function nearestPoint(figure, { clientX, clientY }) {
  const distance = (point) => {
    const { x, y, width, height } = point.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  return pointsIn(figure).filter((point) => distance(point) < REACH_PX).sort((a, b) => distance(a) - distance(b))[0];
}

async function save(figure, type) {
  const { spec } = figureStates.get(figure);
  const drawn = await vegaEmbed(document.createElement("div"), spec, { renderer: "none", actions: false });
  const link = document.createElement("a");
  link.href = await drawn.view.toImageURL(type, type === "png" ? 3 : 1);
  link.download = `${figure.dataset.file}.${type}`;
  link.click();
  drawn.finalize();
}

for (const figure of document.querySelectorAll("figure")) {
  const plot = figure.querySelector(".plot");
  const pick = (point) => figureStates.get(figure).onPick?.(point.__data__.datum);
  plot.addEventListener("focusin", ({ target }) => target.__data__?.tooltip && pointOut(figure, target));
  plot.addEventListener("click", (event) => {
    const point = event.detail ? nearestPoint(figure, event) : event.target; // a screen reader's click has no place
    if (!point?.__data__?.tooltip) return;
    point.focus({ preventScroll: true });
    pick(point);
  });
  plot.addEventListener("keydown", (event) => {
    const points = pointsIn(figure);
    const place = points.indexOf(event.target);
    const next = { ArrowRight: place + 1, ArrowDown: place + 1, ArrowLeft: place - 1, ArrowUp: place - 1, Home: 0, End: points.length - 1 };
    if (event.key in next) points[next[event.key]]?.focus();
    else if (event.key === "Enter" || event.key === " ") pick(event.target);
    else return;
    event.preventDefault();
  });
  for (const button of figure.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => save(figure, button.dataset.save));
  }
}
