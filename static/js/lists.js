// A list that scrolls by itself starts at its current entry.
;for (const current of document.querySelectorAll(":is(.inbox-side .list, .side, .tabs, .bar nav) [aria-current]")) {
  const list = current.closest(".list, nav"), item = current.getBoundingClientRect(), box = list.getBoundingClientRect()
  list.scrollBy(item.x - box.x - (box.width - item.width) / 2, item.y - box.y - (box.height - item.height) / 2)
}
