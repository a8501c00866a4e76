;(() => {
  // A list that scrolls by itself starts at its current entry.
  for (const current of document.querySelectorAll(":is(.inbox-side .list, .side, .tabs, .bar nav) [aria-current]")) {
    const list = current.closest(".list, nav"), item = current.getBoundingClientRect(), box = list.getBoundingClientRect()
    list.scrollBy(item.x - box.x - (box.width - item.width) / 2, item.y - box.y - (box.height - item.height) / 2)
  }

  // A phone shows no table's head, so each cell is given its column's name.
  const nameCells = () => {
    for (const cell of document.querySelectorAll(".table td")) cell.dataset.column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent
  }
  nameCells()
  document.addEventListener("htmx:finally:swap", nameCells)
})()
