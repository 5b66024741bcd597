// Sorts a table by the column whose heading is pressed, and filters its rows by the box that names it.
// A body may start with a row of the class `group`, which stays on top and folds the others away.
const order = (a, b) =>
  "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);

const membersOf = (body) => [...body.querySelectorAll("tr:not(.group)")];

function sort(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const byColumn = (a, b) => sign * order(a.cells[heading.cellIndex], b.cells[heading.cellIndex]);
  for (const body of [...table.tBodies].toSorted((a, b) => byColumn(a.rows[0], b.rows[0]))) {
    for (const row of membersOf(body).toSorted(byColumn)) body.append(row);
    table.append(body);
  }
}

function filter(table, wanted) {
  for (const body of table.tBodies) {
    const rows = membersOf(body);
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    body.hidden = rows.every((row) => row.hidden);
  }
}

for (const table of document.querySelectorAll("table.list")) {
  for (const button of table.querySelectorAll("thead button")) {
    button.addEventListener("click", () => sort(table, button.parentElement));
  }
  for (const button of table.querySelectorAll(".group button")) {
    button.addEventListener("click", () => {
      button.ariaExpanded = String(button.ariaExpanded === "false");
    });
  }
  const box = document.querySelector(`input[aria-controls="${table.id}"]`);
  box?.addEventListener("input", () => filter(table, box.value.toLowerCase()));
}
