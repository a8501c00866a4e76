// Ctrl+Enter sends the form that is being filled in. Any other key clicks the element that names it in data-key.
;document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select")
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing?.form) {
    event.preventDefault()
    typing.form.requestSubmit(typing.form.querySelector("button.primary"))
  } else if (event.key === "Escape") {
    document.querySelector(".menu[open] > summary")?.focus()
    document.querySelector(".menu[open]")?.removeAttribute("open")
    document.getElementById("failure").replaceChildren()
  } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat) {
    const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)
    if (target) event.preventDefault()
    if (target?.matches("input, textarea")) target.focus()
    else target?.click()
  }
})
