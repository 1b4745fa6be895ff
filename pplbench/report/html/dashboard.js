const GREYS = ["#a8a8a8", "#8a7f6a", "#cfcfcf", "#6a7f8a"];
const { runs, tracks } = JSON.parse(document.getElementById("data").textContent);

function about(place) {
  const [when, run, commit] = runs[place];
  return { when, run, commit: commit ?? "unknown" };
}

function pointsOf(track, metric) {
  return track.run.map((place, i) => ({
    ...about(place),
    value: track.values[metric][i],
    setup: track.setups[track.setup[i]] ?? null,
    line: track.line[i],
    sound: track.line[i] !== null,
    status: track.statuses[track.status[i]],
  }));
}

// The latest set-up has the PPL's colour.
function coloursOf(track) {
  const latest = track.setup.findLast((each) => each !== null);
  return track.setups.map((_, index) => (index === latest ? track.colour : GREYS[index % GREYS.length]));
}

function listed(step) {
  const item = document.createElement("li");
  const day = new Date(about(step.run).when).toISOString().slice(0, 10);
  item.textContent = `${day}: ${step.change}. Commit: ${step.commits}. Packages: ${step.packages}.`;
  return item;
}

async function show(number) {
  const track = tracks[number];
  document.getElementById("steps").replaceChildren(...track.steps.map(listed));
  const figures = [...document.querySelectorAll("figure")];
  for (const figure of figures) figure.hidden = !(figure.dataset.name in track.values);
  for (const figure of figures.filter((each) => !each.hidden)) {
    const metric = figure.dataset.name;
    const steps = track.steps.filter((step) => step.metric === metric).map((step) => ({ ...step, ...about(step.run) }));
    figure.dataset.file = `${track.name}-${metric}`;
    const spec = specOf(figure);
    for (const { encoding } of spec.layer.filter((layer) => layer.encoding.color?.field)) {
      encoding.color.scale = { domain: track.setups, range: coloursOf(track) };
    }
    const params = [{ name: "size", value: track.run.length > 60 ? 10 : 40 }];
    await draw(figure, { ...spec, params, datasets: { points: pointsOf(track, metric), steps } });
    await new Promise(setTimeout); // lets the page paint
    if (Number(document.getElementById("chooser").value) !== number) return;
  }
}

onChoice(show, document.querySelector("[data-choose]")?.dataset.choose ?? 0);
