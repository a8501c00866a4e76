;(() => {
  // Times are sent in UTC and shown in the reader's zone.
  const relative = new Intl.RelativeTimeFormat(undefined, { numeric: "auto", style: "short" })
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]]
  const showTimes = () => {
    for (const element of document.querySelectorAll("time[datetime]")) {
      const at = new Date(element.dateTime)
      const seconds = (at - Date.now()) / 1000
      const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? ["second", Infinity]
      element.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" })
      element.textContent = "exact" in element.dataset || Math.abs(seconds) > 30 * 86400
        ? at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })
        : relative.format(Math.round(seconds / size) || 0, unit)
    }
  }
  showTimes()
  setInterval(showTimes, 30000)
  document.addEventListener("htmx:finally:swap", showTimes)

  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input, textarea, select")
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing?.form) {
      event.preventDefault()
      typing.form.requestSubmit(typing.form.querySelector("button.primary"))
    } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat) {
      // An element with data-key is clicked by that key.
      const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)
      if (target) event.preventDefault()
      if (target?.matches("input, textarea")) target.focus()
      else target?.click()
    }
  })

  // A button with data-confirm asks first.
  document.addEventListener("click", (event) => {
    const question = event.target.closest("[data-confirm]")?.dataset.confirm
    if (question && !confirm(question)) event.preventDefault()
  })
})()
