// Follows jobs (pages/components/waiting.py). Plain requests, not Dash callbacks, so that an absent server is waited for quietly.
(() => {
  const setData = (store, data) => window.dash_clientside.set_props(store, { data: { ...data, at: performance.now() } });
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  function showProgress({ id, fraction, line }) {
    const element = document.querySelector(`[data-job="${CSS.escape(id)}"]`);
    if (!element) return;
    element.querySelector("progress").value = fraction;
    element.querySelector("span").textContent = line;
  }

  async function ask(url) {
    const response = await fetch(url);
    if (response.status === 401) location.reload(); // to the login page
    if (!response.ok) throw new Error(response.statusText);
    return response.json();
  }

  // Quick at first, since a small job ends within a second or two.
  function delay(runs, since) {
    if (document.hidden || !runs.some((run) => run.state === "queued" || run.state === "running")) return 3000;
    return performance.now() - since < 5000 ? 100 : 500;
  }

  async function follow(element) {
    const since = performance.now();
    let failures = 0, announced = { signature: null, at: 0 };
    while (element.isConnected) {
      const url = element.dataset.watch;
      const answer = await ask(url).catch(() => null);
      element.toggleAttribute("data-lost", !answer);
      if (!answer) {
        await pause(Math.min(1000 * 2 ** failures++, 8000));
        continue;
      }
      failures = 0;
      if (!element.isConnected || url !== element.dataset.watch) continue;
      answer.runs.forEach(showProgress);
      // Announced again after a while, in case the server went away before it could redraw.
      const fresh = answer.signature !== announced.signature || performance.now() - announced.at > 15000;
      if (answer.signature !== element.dataset.seen && fresh) {
        announced = { signature: answer.signature, at: performance.now() };
        if (element.dataset.store) setData(element.dataset.store, {});
        else window.pathtracer.reload();
      }
      await pause(delay(answer.runs, since));
    }
  }

  // A redrawn list keeps its folds as they were.
  const opened = new Set();
  document.addEventListener("toggle", ({ target }) => target.dataset?.fold && opened[target.open ? "add" : "delete"](target.dataset.fold), true);

  const known = new WeakSet();
  new MutationObserver(() => {
    for (const element of document.querySelectorAll("[data-watch], [data-fold]")) {
      if (known.has(element)) continue;
      known.add(element);
      if (element.dataset.watch) follow(element);
      else element.open = opened.has(element.dataset.fold);
    }
  }).observe(document.body, { childList: true, subtree: true });

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-action][data-store]");
    if (!button || event.detail > 1) return; // the second half of a double click would land on the next row
    const { store, action, target } = button.dataset;
    setData(store, { action, target, text: button.closest(".home-form")?.querySelector("input")?.value });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".home-form input")) {
      event.target.closest(".home-form").querySelector("[data-action]:last-child").click();
    }
  });
})();
