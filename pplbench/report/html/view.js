// The address holds the view, as in #model=banana&parameter=y, and the page is drawn from that alone.
// A control with data-view="NAME" sets a part of it, and so does a link. `at` is the place to scroll to.

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const listIn = (text) => (text ? text.split(",") : []);
const focusable = () => [...document.querySelectorAll("a, button, input, select, summary, [role=button]")].filter((each) => !each.closest("[hidden]"));
let render;

// An empty value takes its part out of the view.
async function go(changes, { scroll = false, replace = false } = {}) {
  const parts = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => value);
  const address = `#${new URLSearchParams(parts)}`.replaceAll("%2F", "/");
  if (replace || address === location.hash) {
    history.replaceState(history.state, "", address);
  } else {
    history.replaceState({ seen: true, focus: focusable().indexOf(document.activeElement) }, "");
    history.pushState(null, "", address);
  }
  await show(scroll);
}

async function show(scroll) {
  const view = currentView();
  for (const control of document.querySelectorAll("[data-view]")) setControl(control, view[control.dataset.view]);
  sortTables(view);
  const drawing = render(view);
  if (scroll) scrollToPlace(view.at);
  await drawing;
  if (scroll && currentView().at === view.at) scrollToPlace(view.at); // the figures above it have grown
}

// A place is an id, or the name of a figure of whichever model is shown.
function scrollToPlace(id) {
  const place = document.getElementById(id) ?? [...document.querySelectorAll(".panel:not([hidden]) figure")].find((each) => each.dataset.name === id);
  if (!place) return;
  for (let fold = place.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  place.scrollIntoView();
  if (place.contains(document.activeElement)) return;
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
}

// A checkbox's value is in its part's list while the box is not as it began.
function setControl(control, value) {
  if (control.type === "checkbox") {
    control.checked = listIn(value).includes(control.value) !== control.defaultChecked;
  } else if (control.options) {
    const options = [...control.options];
    const chosen = options.find((each) => each.value === value) ?? options.find((each) => each.defaultSelected);
    control.value = (chosen ?? options[0])?.value;
  } else {
    control.value = value ?? "";
  }
}

function valueOf(control) {
  if (control.type !== "checkbox") return control.value;
  const others = listIn(currentView()[control.dataset.view]).filter((each) => each !== control.value);
  return [...others, ...(control.checked === control.defaultChecked ? [] : [control.value])].join(",");
}

// Says so if the address names something that the page lacks, so that nothing else passes for it.
function lacks(what, name) {
  const notice = document.getElementById("unknown");
  notice.hidden = name === undefined;
  notice.textContent = `This page has no ${what} named “${name}”. Choose another.`;
}

function start(renderer) {
  let unfinished = 0;
  render = async (view) => {
    document.querySelector("main").ariaBusy = ++unfinished > 0;
    await renderer(view);
    document.querySelector("main").ariaBusy = --unfinished > 0;
  };
  document.addEventListener("input", ({ target }) => {
    if (!target.dataset.view) return;
    const changes = { [target.dataset.view]: valueOf(target), at: target.closest("figure[id], section").id };
    go(changes, { replace: target.type === "search" && target.dataset.view in currentView() });
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(Object.fromEntries(new URLSearchParams(link.hash.slice(1))), { scroll: true });
  });
  // The browser restores the scroll position of an entry that it has seen, which has a state.
  addEventListener("popstate", async ({ state }) => {
    await show(!state?.seen);
    focusable()[state?.focus]?.focus({ preventScroll: true });
  });
  addEventListener("scroll", () => history.state?.seen || history.replaceState({ ...history.state, seen: true }, ""), { passive: true });
  addEventListener("resize", () => render(currentView()));
  addEventListener("pageshow", () => show(true)); // after the browser has put back its own memory of the controls
}
