// A click on a heading of a table with the class "sortable" sorts it.
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement, table = heading.closest("table");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = row => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent.trim();
    const order = heading.classList.contains("number") ? (a, b) => a - b : (a, b) => a.localeCompare(b);
    // Undefined figures go last either way.
    const compare = (a, b) => a && b ? sign * order(a, b) : !a - !b;
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => compare(key(a), key(b))));
  });
}

// A link to something folded unfolds it.
document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  const folded = link && document.getElementById(link.getAttribute("href").slice(1))?.closest("details");
  if (folded) folded.open = true;
});

// Paper cannot be unfolded, so everything is printed, except what has the class "folded-in-print".
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], .folded-in-print)");
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => folded.forEach(each => each.open = false), { once: true });
});
