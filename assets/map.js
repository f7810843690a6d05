// A treemap's own zoom would not reach the address. A click opens the tile's pathway, or sets the branch that it leads to.
(() => {
  const app = (window.pathtracer ??= {});

  document.addEventListener("pathtracer:shown", ({ target, detail }) => {
    const plot = detail.panel === "map" && detail.figure && target.querySelector(":scope > .plot");
    if (!plot) return;
    plot.removeAllListeners("plotly_treemapclick");
    plot.on("plotly_treemapclick", ({ points: [{ customdata: [pathway, branch] }] }) => {
      if (branch) app.setView({ branch });
      else if (pathway) app.act(detail.click, pathway);
      return false;
    });
  });
})();
