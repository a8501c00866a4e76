;document.addEventListener("submit", ({ target: form }) => {
  if (!form.matches("[data-uploads]")) return;
  const { length } = form.querySelector("input[type=file]").files;
  form.querySelector("[data-upload-status]").textContent = `Reading ${length} ${length === 1 ? "file" : "files"}…`;
});
