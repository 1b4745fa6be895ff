const GREYS = ["#8c8c8c", "#8a7f6a", "#b5b5b5", "#6a7f8a"];
const { runs, tracks, outcomes, softwares, metrics, first } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const timeOf = (run) => `${new Date(run.when).toISOString().slice(0, 16).replace("T", " ")} UTC`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Messages put a command between backticks.
const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));

function withUnit(metric, value) {
  const [, unit] = metrics[metric];
  const [size, name] = unit !== "s" || value >= 1 ? [1, unit] : value >= 1e-3 ? [1e-3, "ms"] : [1e-6, "µs"];
  const digits = (value / size).toLocaleString("en", { maximumSignificantDigits: unit === "s" ? 3 : 5 });
  return `${digits} ${name === "1/s" ? "" : name}`.trim();
}

function pointsOf(track, metric) {
  return track.run.map((place, i) => {
    const value = track.values[metric]?.[i] ?? null;
    return {
      night: runs[place].name,
      when: runs[place].when,
      run: timeOf(runs[place]),
      value,
      shown: value === null ? "none" : withUnit(metric, value),
      setup: track.setups[track.setup[i]] ?? null,
      line: track.line[i],
      status: outcomes[track.outcome[i]][0],
    };
  });
}

// With a margin, which stops at zero if the values do.
function rangeOf(points) {
  const values = points.map((point) => point.value).filter((value) => value !== null);
  if (!values.length) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max(0.1 * (high - low), 0.01 * Math.abs(high)) || 1;
  return [low < 0 ? low - margin : Math.max(low - margin, 0), high + margin];
}

function historySpec(figure, track, metric) {
  const spec = specOf(figure);
  const points = pointsOf(track, metric);
  const shifts = track.shifts.filter((each) => each.metric === metric).map((each) => ({ ...each, when: runs[each.run].when }));
  const latest = track.setup.findLast((each) => each !== null); // this set-up has the PPL's colour
  const colours = track.setups.map((_, index) => (index === latest ? track.colour : GREYS[index % GREYS.length]));
  for (const { encoding } of spec.layer) {
    if (encoding.color?.field) encoding.color.scale = { domain: track.setups, range: colours };
    if (encoding.y?.field) encoding.y.scale = { domain: rangeOf(points), nice: false, zero: false };
  }
  spec.title.text = `${track.name}: ${spec.title.text}`;
  const versions = softwares[track.software.findLast((each) => softwares[each].length)] ?? [];
  const named = versions.filter(([name]) => track.packages.includes(name)).map((each) => each.join(" "));
  if (named.length) spec.title.subtitle.expr = spec.title.subtitle.expr.replace("[", () => `[${JSON.stringify(`The latest run had ${named.join(", ")}.`)}, `);
  return { ...spec, params: [...spec.params, { name: "size", value: points.length > 60 ? 14 : 50 }], datasets: { points, shifts } };
}

const addressOf = (view) => `#${new URLSearchParams(view)}`;

function listedShift(track, shift) {
  const href = addressOf({ cell: track.name, metric: shift.metric, night: runs[shift.run].name, at: "history" });
  return element("li", {}, element("a", { href }, timeOf(runs[shift.run]).slice(0, 10)), `: ${shift.text}`);
}

function linkNeighbours(track, metric, index) {
  for (const [id, place] of Object.entries({ earlier: index - 1, later: index + 1 })) {
    const night = runs[track.run[place]]?.name;
    byId(id).hidden = index < 0 || !night;
    byId(id).href = addressOf({ cell: track.name, metric, night: night ?? "", at: "night" });
  }
}

function versionsOf(track, index) {
  const now = softwares[track.software[index]];
  const earlier = track.software.slice(0, index).findLast((each) => softwares[each].length);
  const before = new Map(softwares[earlier] ?? now);
  const versions = now.map(([name, version]) =>
    before.get(name) === version ? `${name} ${version}` : element("mark", {}, `${name} ${before.get(name) ?? "absent"} → ${version}`),
  );
  const changedFirst = versions.sort((a, b) => (typeof a === "string") - (typeof b === "string"));
  return now.length ? changedFirst.flatMap((each, place) => (place ? [", ", each] : [each])) : ["The record does not have them."];
}

function showNight(track, metric, name) {
  const index = name ? track.run.findIndex((place) => runs[place].name === name) : track.run.length - 1;
  byId("night").querySelector("h3").textContent = index < 0 ? `${track.name} has no run named “${name}”` : `${track.name} on ${timeOf(runs[track.run[index]])}`;
  linkNeighbours(track, metric, index);
  const list = byId("night").querySelector("dl");
  if (index < 0) return list.replaceChildren();
  const run = runs[track.run[index]];
  const [status, cause, reason] = outcomes[track.outcome[index]];
  const figures = Object.entries(track.values).filter(([, values]) => values[index] !== null);
  const facts = {
    Verdict: [
      element("span", { className: { passed: "good", failed: "bad", error: "bad" }[status] ?? "" }, status),
      ...withCode(cause && `: ${cause}`),
      reason === cause ? "" : element("pre", {}, reason),
    ],
    Figures: figures.map(([metric, values]) => `${metrics[metric][0]} ${withUnit(metric, values[index])}`).join("; "),
    Hardware: track.setups[track.setup[index]],
    Versions: status === "not run" ? "" : versionsOf(track, index),
    Commit: run.commit,
    Report: run.report
      ? [element("a", { href: run.report + addressOf({ cell: track.name, at: "models" }) }, "The report of this run")]
      : ["To make it, give this run's record, ", element("code", {}, run.file), ", to ", element("code", {}, "pplbench report"), "."],
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  list.replaceChildren(...known.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, ...[value].flat())]));
}

async function showHistory(view) {
  // Tomorrow's page opens on another cell, so the address names this one.
  if (!view.cell && first.cell) return go({ cell: first.cell, metric: view.metric ?? first.metric }, { replace: true });
  const name = view.cell;
  const track = tracks.find((each) => each.name === name);
  lacks("cell", track ? undefined : name);
  byId("chooser").value = track ? name : "";
  byId("track").hidden = !track;
  if (!track) return;
  const metric = view.metric in track.values ? view.metric : (Object.keys(track.values)[0] ?? "run_s");
  for (const option of byId("metric").options) option.hidden = option.disabled = !(option.value in track.values || option.value === metric);
  byId("metric").value = metric;
  byId("shifts").replaceChildren(...track.shifts.toReversed().map((shift) => listedShift(track, shift)));
  showNight(track, metric, view.night);
  for (const each of document.querySelectorAll("figure")) each.hidden = each.dataset.name !== metric;
  const figure = document.querySelector("figure:not([hidden])");
  figure.dataset.file = `${track.name}-${metric}`;
  const pick = ({ night }) => go({ cell: name, metric, night, at: "history" }).then(() => byId("night").firstElementChild.scrollIntoView({ block: "nearest" }));
  await draw(figure, name, () => historySpec(figure, track, metric), pick);
  for (const point of pointsIn(figure)) point.classList.toggle("chosen", point.__data__.datum.night === currentView().night);
}

function filterCells(view) {
  const words = (view.search ?? "").toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("#cells tbody tr")];
  for (const row of rows) {
    const isChosen = ["ppl", "model", "workload"].every((name) => !view[name] || view[name] === row.dataset[name]);
    const text = `${row.cells[0].textContent} ${row.cells[1].textContent} ${row.dataset.states}`.toLowerCase();
    row.hidden = !(isChosen && words.every((word) => text.includes(word)));
  }
  byId("count").textContent = `Showing ${rows.filter((row) => !row.hidden).length} of ${rows.length}.`;
}

start((view) => {
  filterCells(view);
  return showHistory(view);
});
