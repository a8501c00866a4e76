;(() => {
  // J and K can lead below the fold of the inbox's list.
  const current = document.querySelector(".inbox-side [aria-current]")
  const list = current?.closest(".list")
  if (list) list.scrollTop = current.offsetTop - list.clientHeight / 2
})()
