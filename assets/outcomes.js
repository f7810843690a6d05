// A queued test changes no key of the address, so the panels that depend on its shuffles are asked for again.
(() => {
  const dash = (window.dash_clientside ??= {});
  Object.assign((dash.pathtracer ??= {}), {
    testChanged() {
      for (const element of document.querySelectorAll("[data-panel]")) {
        if (element.shown?.used.includes("permutations")) window.pathtracer.refresh(element);
      }
    },
  });
})();
