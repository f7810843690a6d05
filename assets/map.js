// The map's treemap (see figures/map/treemap.py): labels that fit their tiles, and clicks that reach the address.
(() => {
  const app = (window.pathtracer ??= {});
  const SIZES = [12, 11, 10, 9], LINE = 1.3, PADDING = 7;

  // Lines of whole words, or of the parts of a hyphenated one. Nothing else is cut, since the text is escaped.
  function wrap(text, size, width) {
    const lines = [];
    for (const word of text.split(/(?<=[ /-])/)) {
      if (lines.length && app.widthOf((lines.at(-1) + word).trimEnd(), size) <= width) lines[lines.length - 1] += word;
      else lines.push(word);
    }
    return lines.map((line) => line.trimEnd());
  }

  // The largest type in which the name fits whole; failing that, as much of it as fits in the smallest.
  function label([name, count, genes], width, height) {
    for (const size of SIZES) {
      const room = Math.max(Math.floor(height / (LINE * size)), 1), lines = wrap(`${name} ${count}`, size, width);
      if (lines.length <= room && lines.every((line) => app.widthOf(line, size) <= width)) {
        const some = wrap(genes, size, width).slice(0, room - lines.length).join("<br>").replace(/,$/, "");
        return { size, text: lines.join("<br>") + (some.includes(",") ? `<br><i>${some}</i>` : "") };
      }
      if (size === SIZES.at(-1)) return { size, text: lines.slice(0, room).join("<br>") + (lines.length > room ? "…" : "") };
    }
  }

  function fitLabels(plot) {
    const labels = plot.layout.meta.map(() => ({ size: SIZES[0], text: " " }));
    for (const { __data__: tile } of plot.querySelectorAll(".treemap .slice")) {
      const at = tile.data.data.i, width = tile.x1 - tile.x0 - PADDING;
      if (at === undefined) continue;
      const fitted = label(plot.layout.meta[at], tile.children ? width / 1.08 : width, tile.children ? 0 : tile.y1 - tile.y0 - PADDING / 2);
      labels[at] = tile.children ? { ...fitted, text: `<b>${fitted.text}</b>` } : fitted;
    }
    return Plotly.restyle(plot, { labels: [labels.map(({ text }) => text)], "textfont.size": [labels.map(({ size }) => size)] }, 0);
  }

  document.addEventListener("pathtracer:shown", ({ target, detail }) => {
    if (detail.figure?.data[0]?.type !== "treemap") return;
    const plot = target.querySelector(":scope > .plot");
    plot.removeAllListeners("plotly_treemapclick");
    plot.on("plotly_treemapclick", ({ points: [point] }) => {
      const [pathway, branch] = point.customdata ?? [];
      if (branch) app.setView({ branch });
      else if (pathway) app.act(detail.click, pathway);
      return false; // instead of Plotly's own zoom
    });
    plot.onResize ??= ({ autosize }) => autosize && plot.data[0].type === "treemap" && fitLabels(plot);
    plot.removeListener("plotly_relayout", plot.onResize);
    plot.on("plotly_relayout", plot.onResize);
    fitLabels(plot);
  });
})();
