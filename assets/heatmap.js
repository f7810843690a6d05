// The heatmap is a picture (see figures/heatmap/figure.py). This gives it labels, hover, clicks and a zoom in the address.
(() => {
  const app = (window.pathtracer ??= {});
  const LEAST_PIXELS = { xaxis: 9.5, yaxis: 6.8 }; // room for a name; the 50 Hallmark sets just fit a small screen
  const THEME_PIXELS = 14;
  const NAME_LENGTH = 58;
  const EXPORT_SCALE = 3;
  const MOST_VECTOR_CELLS = 60_000; // more would stall a drawing program
  const NO_VALUE = 65535;
  const DOUBLE_CLICK_MS = 320;

  const metaOf = (plot) => plot.layout.meta;
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // Long names tend to differ at their ends, so the middle goes.
  const shortened = (text, most) => (text.length > most ? `${text.slice(0, most * 0.6)}…${text.slice(1 - most * 0.4)}` : text);
  // Names that would be cut to the same text stay whole.
  function toldApart(names, most) {
    const cut = names.map((name) => shortened(name, most));
    return cut.map((text, at) => (cut.indexOf(text) === cut.lastIndexOf(text) ? text : names[at]));
  }
  const indexOf = (side, position) => Math.floor((position - side.start) / side.step);

  // Whole cells from `first` to `last`, kept inside the matrix. A move past an edge keeps its size.
  function span(first, last, total) {
    const size = Math.min(Math.max(Math.round(last) - Math.round(first), 1), total);
    const start = Math.min(Math.max(Math.round(first), 0), total - size);
    return [start, start + size];
  }

  function inView(plot) {
    const { xaxis, yaxis } = plot._fullLayout, { rows, columns } = metaOf(plot);
    return [...span(...xaxis.range, columns.total), ...span(-yaxis.range[1], -yaxis.range[0], rows.total)];
  }

  function inAddress(plot) {
    const { rows, columns } = metaOf(plot);
    const given = (new URLSearchParams(location.search).get("zoom") ?? "").match(/^(\d+)\.(\d+)\.(\d+)\.(\d+)$/)?.slice(1).map(Number) ?? [];
    const within = (first, last, total) => (first < Math.min(last, total) ? [first, Math.min(last, total)] : [0, total]);
    return [...within(given[0], given[1], columns.total), ...within(given[2], given[3], rows.total)];
  }

  function ticks(axis, side, first, last, pixels, most, sign) {
    const shown = side.step === 1 && pixels / (last - first) >= LEAST_PIXELS[axis];
    const places = shown ? Array.from({ length: last - first }, (_, at) => first + at) : [];
    const names = toldApart(places.map((at) => side.names[at - side.start] ?? ""), most);
    const size = Math.min(11, Math.round(pixels / (last - first)));
    const layout = {
      [`${axis}.showticklabels`]: shown,
      [`${axis}.tickvals`]: places.map((at) => sign * (at + 0.5)),
      [`${axis}.ticktext`]: names.map(escaped),
      [`${axis}.tickfont.size`]: shown ? size : 11,
    };
    return { layout, room: Math.max(0, ...names.map((name) => widthOf(name, size))) };
  }

  // Where there is no room for the pathways' names, each cluster has its themes', as many as fit beside it.
  function themeTicks(clusters, first, last, pixels, most) {
    const named = clusters
      .map(({ start, stop, themes }) => {
        const [from, to] = [Math.max(start, first), Math.min(stop, last)], lines = Math.floor((pixels * (to - from)) / (last - first) / THEME_PIXELS);
        return { place: -(from + to) / 2, names: themes.slice(0, Math.max(lines, 0)).map((name) => shortened(name, most)) };
      })
      .filter(({ names }) => names.length);
    const layout = {
      "yaxis.showticklabels": named.length > 0,
      "yaxis.tickvals": named.map(({ place }) => place),
      "yaxis.ticktext": named.map(({ names }) => names.map(escaped).join("<br>")),
      "yaxis.tickfont.size": 11,
    };
    return { layout, room: Math.max(0, ...named.flatMap(({ names }) => names.map((name) => widthOf(name, 11)))) };
  }

  const ruler = document.createElement("canvas").getContext("2d");
  function widthOf(text, size) {
    ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
    return Math.ceil(ruler.measureText(text).width);
  }
  app.widthOf = widthOf;

  // The height of the tallest fork in view, so that the twigs of a zoomed tree fill its room.
  function treeHeight(plot, name, along, up, first, last) {
    const tree = plot._fullData.find((trace) => trace.name === name);
    let height = 0;
    for (let at = 0; at < tree?.[along].length; at += 5) {
      const left = Math.abs(tree[along][at + 1]), right = Math.abs(tree[along][at + 2]);
      if (left > first && right < last) height = Math.max(height, Math.abs(tree[up][at + 1]));
    }
    return 1.02 * (height || 1);
  }

  async function show(plot, [left, right, top, bottom]) {
    const { rows, columns, clusters } = metaOf(plot), { width, height, xaxis, yaxis, legend } = plot._fullLayout;
    const share = (axis) => axis.domain[1] - axis.domain[0];
    const below = (labels) => Math.max(52, labels.room + 12);
    const beside = (labels) => Math.max(160, labels.room + 18) + (legend?._width ?? 0);
    const letters = Math.min(NAME_LENGTH, Math.floor(width / 17));
    const rowNames = (room) => ticks("yaxis", rows, top, bottom, (height - room) * share(yaxis), letters, -1);
    const rowLabels = (room) => (rowNames(room).room ? rowNames(room) : themeTicks(clusters, top, bottom, (height - room) * share(yaxis), 0.8 * letters));
    const columnNames = (pixels) => ticks("xaxis", columns, left, right, pixels, 20, 1);
    const wanted = columnNames((width - beside(rowLabels(52))) * share(xaxis));
    // Samples are not named at the cost of the pathways' names.
    const across = rowNames(52).room && !rowNames(below(wanted)).room ? columnNames(0) : wanted;
    const down = rowLabels(below(across));
    plot.toggleAttribute("data-zoomed", right - left < columns.total || bottom - top < rows.total);
    await Plotly.update(plot, {}, {
      ...across.layout,
      ...down.layout,
      "xaxis.tickangle": -90,
      "xaxis.range": [left, right],
      "yaxis.range": [-bottom, -top],
      "xaxis2.range": [-treeHeight(plot, "Pathway tree", "y", "x", top, bottom), 0],
      "yaxis3.range": [0, treeHeight(plot, "Sample tree", "x", "y", left, right)],
      "margin.r": beside(down),
      "margin.b": below(across),
    });
    plot.dataset.view = [left, right, top, bottom].join(".");
  }

  // What lies under the pointer. A track has no row.
  function cellAt(plot, event) {
    if (!event.target.classList.contains("nsewdrag") || !/^xy2?$/.test(event.target.dataset.subplot)) return;
    const { xaxis, yaxis } = plot._fullLayout, { rows, columns } = metaOf(plot), box = plot.getBoundingClientRect();
    const column = indexOf(columns, xaxis.p2l(event.clientX - box.left - xaxis._offset));
    const row = indexOf(rows, -yaxis.p2l(event.clientY - box.top - yaxis._offset));
    if (!(column in columns.names)) return;
    return event.target.dataset.subplot === "xy" && row in rows.names ? { row, column } : { column };
  }

  // Only the cell's own bytes are decoded.
  function valueText({ values, columns }, { row, column }) {
    const offset = 2 * (row * columns.names.length + column), from = 4 * Math.floor(offset / 3);
    const bytes = atob(values.codes.slice(from, from + 8));
    const code = bytes.charCodeAt(offset % 3) + 256 * bytes.charCodeAt((offset % 3) + 1);
    return code === NO_VALUE ? "no value" : (values.low[row] + code * values.step[row]).toFixed(values.step[row] < 1e-4 ? 3 : 2);
  }

  function describe(plot, tip, event) {
    const cell = !event.buttons && cellAt(plot, event), meta = metaOf(plot);
    tip.hidden = !cell;
    if (!cell) return;
    const score = "row" in cell ? [meta.rows.names[cell.row], `${meta.score}: ${valueText(meta, cell)}`] : [];
    const row = meta.rows.start + cell.row * meta.rows.step;
    const theme = meta.clusters.filter(({ start, stop }) => start <= row && row < stop).map(({ themes }) => `pathway cluster: ${themes[0]}`);
    const lines = [...score, meta.columns.names[cell.column], ...meta.tracks.map(({ name, texts }) => `${name}: ${texts[cell.column]}`), ...theme];
    tip.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("div"), { textContent })));
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  }

  // A saved figure knows no stylesheet, and would blur the cells. So they are redrawn at the size they are saved.
  async function sharpened(plot, image) {
    const x = plot._fullLayout.xaxis, y = plot._fullLayout[image.yref.replace("y", "yaxis")];
    const source = Object.assign(new Image(), { src: image.source });
    await source.decode();
    const top = Math.min(image.y, y.range[1]), bottom = Math.max(image.y - image.sizey, y.range[0]);
    const place = { x: x.range[0], sizex: x.range[1] - x.range[0], y: top, sizey: top - bottom };
    const size = { width: EXPORT_SCALE * x._length, height: Math.ceil(EXPORT_SCALE * (y.l2p(bottom) - y.l2p(top))) };
    const canvas = Object.assign(document.createElement("canvas"), size), pen = canvas.getContext("2d");
    const wide = canvas.width / place.sizex, high = canvas.height / place.sizey;
    pen.imageSmoothingEnabled = false;
    pen.drawImage(source, (image.x - place.x) * wide, (top - image.y) * high, image.sizex * wide, image.sizey * high);
    return { ...image, ...place, source: canvas.toDataURL() };
  }

  // The cells in view as outlines that a drawing program can edit: one path for each colour.
  async function outlined(plot, image) {
    const source = Object.assign(new Image(), { src: image.source });
    await source.decode();
    const [left, right, top, bottom] = inView(plot), [first, last] = image.yref === "y" ? [top + image.y, bottom + image.y] : [0, 1];
    const width = right - left, height = last - first, high = image.sizey / source.height;
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.imageSmoothingEnabled = false;
    pen.drawImage(source, image.x - left, -first, image.sizex, image.yref === "y" ? image.sizey : 1);
    const bytes = pen.getImageData(0, 0, width, height).data, paths = {};
    for (let at = 0; at < width * height; at++) {
      const x = left + (at % width), y = image.y - high * (first + Math.floor(at / width));
      (paths[`rgb(${bytes.subarray(4 * at, 4 * at + 3)})`] ??= []).push(`M${x},${y}H${x + 1}V${y - high}H${x}Z`);
    }
    // Without a hairline of their own colour, viewers show seams between the cells.
    const look = (color) => ({ type: "path", xref: "x", yref: image.yref, layer: "below", fillcolor: color, line: { color, width: 0.2 } });
    return Object.entries(paths).map(([colour, cells]) => ({ ...look(colour), path: cells.join("") }));
  }

  function listen(element, plot) {
    const tip = element.appendChild(Object.assign(document.createElement("div"), { className: "heatmap-tip", hidden: true }));
    plot.addEventListener("pointermove", (event) => describe(plot, tip, event));
    plot.addEventListener("pointerleave", () => (tip.hidden = true));

    // Plotly covers the page during a press, so its end is heard on the document. A second press makes a double-click.
    let opening;
    plot.addEventListener("pointerdown", (down) => {
      const cell = down.button === 0 && cellAt(plot, down), second = opening;
      opening = clearTimeout(opening);
      tip.hidden = true;
      document.addEventListener("pointerup", (up) => {
        if (!cell || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 3) return;
        if (second) return app.setView({ zoom: "" });
        opening = setTimeout(() => ((opening = undefined), open(element, plot, cell)), DOUBLE_CLICK_MS);
      }, { once: true });
    });

    plot.onRelayout = (change) => {
      if (change.autosize) return show(plot, inAddress(plot));
      if (Object.keys(change).some((key) => /^[xy]axis\.range/.test(key))) app.setView({ zoom: inView(plot).join(".") });
    };
    plot.forExport = async (format) => {
      const [left, right, top, bottom] = inView(plot), each = (redraw) => Promise.all(plot.layout.images.map((image) => redraw(plot, image)));
      const vector = format === "svg" && (right - left) * (bottom - top) <= MOST_VECTOR_CELLS;
      const cells = vector ? { images: [], shapes: (await each(outlined)).flat() } : { images: await each(sharpened) };
      // A legend that scrolls on the page gets room below the cells.
      const extra = Math.max(0, plot._fullLayout.legend._height + 8 - plot.clientHeight);
      const margin = { ...plot.layout.margin, b: plot.layout.margin.b + extra };
      return { data: plot.data, layout: { ...plot.layout, ...cells, margin, height: plot.clientHeight + extra, meta: undefined } };
    };
  }

  function open(element, plot, { row, column }) {
    const { rows, columns } = metaOf(plot);
    if (row !== undefined) app.act({ ...element.shown.click, also: { sample: columns.names[column] } }, rows.names[row]);
  }

  const drawn = () => {
    const plot = document.querySelector('[data-panel="heatmap"] > .plot');
    return plot?.layout?.meta && !plot.hidden ? plot : undefined;
  };

  document.addEventListener("pathtracer:shown", ({ target, detail }) => {
    const plot = detail.panel === "heatmap" && drawn();
    if (!plot) return;
    if (!plot.forExport) listen(target, plot);
    // Opening the page from itself keeps the element, but not Plotly's listeners.
    plot.removeListener("plotly_relayout", plot.onRelayout);
    plot.on("plotly_relayout", plot.onRelayout);
    // Plotly's own double-click would return to the first zoom it saw, not to the whole.
    Object.assign(plot._context, { doubleClick: false, showTips: false });
    show(plot, inAddress(plot));
  });

  // A zoom counts rows and columns, so it means nothing once they are others or in another order.
  const KEEPS_ZOOM = ["zoom", "k", "rows", "tracks"];
  document.addEventListener("pathtracer:view", ({ detail: keys }) => {
    const plot = drawn();
    if (!plot) return;
    if (keys.includes("zoom")) return show(plot, inAddress(plot));
    const moved = keys.some((key) => plot.parentNode.shown.used.includes(key) && !KEEPS_ZOOM.includes(key));
    if (moved && plot.hasAttribute("data-zoomed")) app.setView({ zoom: "" });
  });
})();
