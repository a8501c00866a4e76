;(() => {
  // A server that refuses a large upload hangs up, which a browser cannot tell from an outage.
  document.addEventListener("change", ({ target: field }) => {
    if (!field.dataset.mostBytes) return
    const bytes = [...field.files].reduce((sum, file) => sum + file.size, 0)
    field.setCustomValidity(bytes > field.dataset.mostBytes ? field.dataset.tooLarge : "")
    if (field.validity.customError) field.reportValidity()
  })

  // A pick adds its word to the list in its field, or takes it out.
  const wordsIn = (field) => field.value.split(",").map((word) => word.trim()).filter(Boolean)
  const markPicks = () => {
    for (const pick of document.querySelectorAll(".pick")) {
      pick.ariaPressed = wordsIn(pick.closest(".field").querySelector("input")).includes(pick.value)
    }
  }
  markPicks()
  document.addEventListener("input", markPicks)
  document.addEventListener("htmx:finally:swap", markPicks)
  document.addEventListener("click", ({ target: pick }) => {
    if (!pick.matches(".pick")) return
    const field = pick.closest(".field").querySelector("input"), words = wordsIn(field)
    field.value = (words.includes(pick.value) ? words.filter((word) => word !== pick.value) : [...words, pick.value]).join(", ")
    field.dispatchEvent(new Event("input", { bubbles: true }))
  })
})()
