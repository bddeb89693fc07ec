// Sorting is an extra: the report reads the same without it.
const order = new Intl.Collator(undefined, { numeric: true });
const gravestFirst = ["not_met", "inconclusive", "met"];

// A cell with nothing to sort by gives null, and goes last either way.
function sortKey(cell) {
  const text = cell.firstChild?.textContent.trim();
  if (!text) return null;
  if (cell.matches(".verdict")) return gravestFirst.findIndex((name) => cell.querySelector(`.${name}`));
  if (!cell.matches(".number")) return text;
  const value = parseFloat(text.replace("−", "-").replace(/[,<>]/g, ""));
  return isNaN(value) ? null : value + (text[0] === "<" ? -1e-9 : text[0] === ">" ? 1e-9 : 0);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? order.compare(a, b) : a - b);
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const button = document.createElement("button");
  button.title = "Sort by this column";
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
