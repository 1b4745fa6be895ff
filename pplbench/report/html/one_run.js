// What a figure's own controls say, which the view has set.
function choicesOf(figure) {
  const choices = { without: [] };
  for (const control of figure.querySelectorAll("[data-view]")) {
    const name = control.dataset.choice ?? control.dataset.view;
    if (name !== "without") choices[name] = control.type === "checkbox" ? control.checked : control.value;
    else if (!control.checked) choices.without.push(control.value);
  }
  return choices;
}

// Leaves out the rows that were not chosen, and their entries in axes and legends. It gives null if none is left.
function narrowed(spec, choices) {
  const matches = (row, name) => !(name in row) || choices[name] === row[name] || (name === "algorithm" && choices[name] === "all");
  const isChosen = (row) => !choices.without.includes(row.ppl) && Object.keys(choices).every((name) => matches(row, name));
  const rows = (spec.data.values = spec.data.values.filter(isChosen));
  if (!rows.length) return null;
  for (const { field, type, scale } of spec.layer.flatMap((layer) => Object.values(layer.encoding))) {
    if (type !== "nominal" || !scale?.domain) continue;
    const kept = scale.domain.map((value) => rows.some((row) => row[field] === value));
    for (const side of ["domain", "range"]) scale[side] &&= scale[side].filter((_, index) => kept[index]);
  }
  for (const param of spec.params) param.value = choices[param.name] ?? param.value;
  return spec;
}

start((view) => {
  const panels = [...document.querySelectorAll(".panel")];
  // A dashboard's link names a cell, and its tier if there are several.
  const cell = view.cell?.replace(/ \(\w+\)$/, "").replace(/[~.]seed\d+\//, "/");
  const holding = panels.find((panel) => [...panel.querySelectorAll("tr")].some((row) => cell && row.dataset.cell === cell));
  if (holding && !view.model) return go({ model: holding.dataset.model }, { replace: true });
  const back = document.getElementById("dashboard");
  if (back && view.cell) back.hash = new URLSearchParams({ cell: view.cell, night: back.dataset.night, at: "night" });
  const shown = view.model ? panels.find((panel) => panel.dataset.model === view.model) : panels[0];
  lacks("model", shown ? undefined : view.model);
  if (!shown) document.getElementById("chooser").value = "";
  for (const panel of panels) panel.hidden = panel !== shown;
  for (const each of document.querySelectorAll("[data-baseline]")) each.hidden = each.dataset.baseline !== document.getElementById("baseline").value;
  const figures = [...document.querySelectorAll("figure")].filter((figure) => !figure.closest("[hidden]"));
  return Promise.all(
    figures.map((figure) => {
      const choices = choicesOf(figure);
      return draw(figure, choices, () => narrowed(specOf(figure), choices));
    }),
  );
});
