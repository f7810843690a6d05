// Follows jobs (pages/components/waiting.py).
(() => {
  const isLeft = (element) => window.pathtracer.isLeft(element);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  function showProgress({ id, fraction, line }) {
    const element = document.querySelector(`[data-job="${CSS.escape(id)}"]`);
    if (!element) return;
    element.querySelector("progress").value = fraction;
    element.querySelector("span").textContent = line;
  }

  // Quick at first, since a small job ends within a second or two.
  function delay(runs, since) {
    if (document.hidden || !runs.some((run) => run.state === "queued" || run.state === "running")) return 3000;
    return performance.now() - since < 5000 ? 100 : 500;
  }

  async function follow(element) {
    const since = performance.now();
    let announced = null;
    while (!isLeft(element)) {
      const url = element.dataset.watch;
      const response = await fetch(url);
      if (!response.ok) return;
      const answer = await response.json();
      if (isLeft(element) || url !== element.dataset.watch) continue;
      answer.runs.forEach(showProgress);
      if (![element.dataset.seen, announced].includes(answer.signature)) {
        if (element.dataset.store) window.dash_clientside.set_props(element.dataset.store, { data: performance.now() });
        else window.pathtracer.reload();
      }
      announced = answer.signature;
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
})();
