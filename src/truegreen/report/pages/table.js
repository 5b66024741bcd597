// Sorts a table by the column whose heading is pressed, and filters its rows by the box that names it.
const order = (a, b) =>
  "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);

for (const table of document.querySelectorAll("table.list")) {
  const body = table.tBodies[0];
  for (const button of table.querySelectorAll("th button")) {
    const heading = button.parentElement;
    button.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
      for (const cell of cells.toSorted((a, b) => sign * order(a, b))) body.append(cell.parentElement);
    });
  }
  document.querySelector(`input[aria-controls="${table.id}"]`)?.addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}
