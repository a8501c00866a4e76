;(() => {
  // The preview follows the field that is being edited.
  const stages = { result: "Result", errors: "Result", output: "Result", arguments: "Call", name: "Definition", description: "Definition" }
  document.addEventListener("focusin", (event) => {
    const bench = event.target.closest(".adapter")?.querySelector(".adapter-bench")
    const stage = bench?.querySelector(`[data-stage="${event.target.closest(".mapping") ? "Definition" : stages[event.target.name]}"]`)
    if (stage) bench.scrollTop += stage.getBoundingClientRect().top - bench.getBoundingClientRect().top - 120
  })
})()
