// Not a module, so that it runs before the first paint.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("theme")) ?? "system";
} catch {
  document.documentElement.dataset.theme = "system";
}
