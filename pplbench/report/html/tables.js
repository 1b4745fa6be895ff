// A table with data-sort="NAME" is sorted by the view's part sort-NAME: a heading, after a minus if it descends.

const firstOrders = new Map([...document.querySelectorAll("[data-sort]")].map((table) => [table, [...table.tBodies[0].rows]]));
const headingsOf = (table) => [...table.tHead.rows[0].cells];

// Rows without a value stay at the bottom, whichever way the rest are sorted.
function sortTable(table, wanted = "") {
  if ((table.dataset.sorted ?? "") === wanted) return;
  table.dataset.sorted = wanted;
  const sign = wanted.startsWith("-") ? -1 : 1;
  const heading = headingsOf(table).find((each) => each.textContent.trim() === wanted.slice(sign < 0));
  for (const each of headingsOf(table)) each.ariaSort = each !== heading ? null : sign > 0 ? "ascending" : "descending";
  const key = (row) => {
    const cell = row.cells[heading?.cellIndex];
    return cell ? (cell.dataset.value ?? cell.textContent.trim()) : "";
  };
  const order = heading?.classList.contains("number") ? (a, b) => a - b : (a, b) => a.localeCompare(b);
  const compare = (a, b) => (a === "") - (b === "") || sign * order(a, b);
  table.tBodies[0].append(...firstOrders.get(table).toSorted((a, b) => compare(key(a), key(b))));
}

function sortTables(view) {
  for (const table of firstOrders.keys()) sortTable(table, view[`sort-${table.dataset.sort}`]);
}

for (const table of firstOrders.keys()) {
  for (const heading of headingsOf(table)) {
    const sorted = () => (heading.ariaSort === "ascending" ? "-" : "") + heading.textContent.trim();
    heading.querySelector("button")?.addEventListener("click", () => go({ [`sort-${table.dataset.sort}`]: sorted(), at: table.closest("section").id }));
  }
}
