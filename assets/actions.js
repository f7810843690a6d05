// Buttons that ask the server to do something (`action_button` in pages/components/waiting.py). Each sends what the page shows at the click.
(() => {
  const fieldOf = (element) => element.closest("[data-form]")?.querySelector("input");

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-action][data-store]");
    if (!button || event.detail > 1) return; // the second half of a double click would land on the next row
    const { store, action, target } = button.dataset;
    const shown = { run: document.querySelector("main").dataset.run, query: location.search, text: fieldOf(button)?.value };
    const id = store.startsWith("{") ? JSON.parse(store) : store;
    window.dash_clientside.set_props(id, { data: { action, target, ...shown, at: performance.now() } });
  });

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target === fieldOf(target)) target.closest("[data-form]").querySelector("[data-action]:last-child").click();
  });
})();
