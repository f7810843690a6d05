// Draws figures with Plotly.react, which, unlike dcc.Graph, lets a 3D camera outlive a redraw.
(() => {
  const app = (window.pathtracer ??= {});
  const dash = (window.dash_clientside ??= {});
  app.panels = document.getElementsByClassName("panel");
  const panelNamed = (name) => document.querySelector(`[data-panel="${name}"]`);
  const cameraOf = (plot) => plot?._fullLayout?.scene?._scene?.getCamera();
  const valueOf = (point) => (typeof point?.customdata === "object" ? point.customdata?.[0] : point?.customdata);

  // A camera in the address is nine numbers. callbacks/components/camera.py reads them too.
  const PARTS = ["eye", "center", "up"];
  const cameraText = (camera) => PARTS.flatMap((part) => [..."xyz"].map((axis) => +camera[part][axis].toFixed(3))).join("_");
  function cameraInAddress() {
    const numbers = new URLSearchParams(location.search).get("camera")?.split("_").map(Number);
    if (numbers?.length !== 9 || !numbers.every(Number.isFinite)) return;
    return Object.fromEntries(PARTS.map((part, at) => [part, { x: numbers[3 * at], y: numbers[3 * at + 1], z: numbers[3 * at + 2] }]));
  }

  // Positions as a mask, six to a letter, with a long empty stretch as its length. `controls.Selection` reads it.
  function packed(positions) {
    const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_", sixes = [];
    positions.forEach((at) => (sixes[Math.floor(at / 6)] |= 1 << at % 6));
    return Array.from(sixes, (six) => letters[six ?? 0]).join("").replace(/A{5,}/g, (empty) => `.${empty.length}.`);
  }

  async function draw(element, { figure, config }) {
    const plot = element.querySelector(":scope > .plot");
    if (!plot) return;
    plot.hidden = !figure;
    if (!figure) return;
    await app.giveWay(element);
    if (!plot.isConnected || element.shown.figure !== figure) return;
    const camera = cameraOf(plot) ?? cameraInAddress();
    if (camera && figure.layout.scene) Object.assign(figure.layout.scene, { camera, dragmode: camera.up.z < 0.999 ? "orbit" : "turntable" });
    if (figure.layout.height) plot.style.height = `${figure.layout.height}px`;
    const first = !plot._fullLayout;
    plot.drawing = true; // a redraw drops the selection's outline, which Plotly reports as an empty selection
    // Plotly draws 3D at twice the size on any screen. On an ordinary one, 1.5 looks the same and takes half the pixels.
    const plotGlPixelRatio = Math.min(Math.max(devicePixelRatio, 1.5), 2);
    await Plotly.react(plot, figure.data, figure.layout, { ...config, plotGlPixelRatio }).finally(() => (plot.drawing = false));
    if (first) listen(element, plot);
  }

  function listen(element, plot) {
    const click = (point) => {
      const value = valueOf(point);
      if (element.shown.click && value != null && value !== "") app.act(element.shown.click, value);
    };
    const select = (points) => element.shown.select && !plot.drawing && app.setView({ [element.shown.select]: packed(points.map(valueOf)) });
    plot.on("plotly_selected", (event) => event && select(event.points));
    plot.on("plotly_deselect", () => select([]));
    plot.on("plotly_click", (event) => cameraOf(plot) || click(event.points[0]));

    // After the camera has eased to rest. Plotly does not note a zoom, and would undo it at a click on the legend.
    function keepCamera() {
      if (app.isLeft(plot) || !cameraOf(plot)) return;
      plot.layout.scene.camera = cameraOf(plot);
      app.setView({ camera: cameraText(cameraOf(plot)) });
    }
    plot.on("plotly_relayout", (change) => {
      clearTimeout(plot.easing);
      if (!change.autosize) plot.easing = setTimeout(keepCamera, 200);
    });

    // In 3D, Plotly calls the start of a drag a click too. A click here is a press that did not move.
    let hovered, pressed;
    plot.on("plotly_hover", (event) => (hovered = event.points[0]));
    plot.on("plotly_unhover", () => (hovered = undefined));
    plot.addEventListener("pointerdown", (event) => (pressed = { x: event.clientX, y: event.clientY, point: hovered }), true);
    plot.addEventListener("pointerup", (event) => {
      const still = pressed && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) < 4;
      if (still && cameraOf(plot)) click(pressed.point ?? hovered);
    }, true);
  }

  // Away from its page a figure needs a title, and need not be squeezed into a strip.
  function standalone(plot, text, camera) {
    const room = text ? 14 + 18 * text.split("<br>").length : 0;
    const layout = { ...plot.layout, height: (plot.layout.height ?? Math.max(plot.clientHeight, 280)) + room };
    if (camera) layout.scene = { ...layout.scene, camera };
    if (text) {
      layout.title = { text, font: { size: 13, weight: 700 }, x: 0.5, y: 1 - 20 / layout.height, yanchor: "bottom" };
      layout.margin = { ...layout.margin, t: room + plot._fullLayout._size.t };
    }
    return { data: plot.data, layout };
  }

  async function download(name, format) {
    const element = panelNamed(name), plot = element?.querySelector(":scope > .plot");
    while (plot && element.dataset.state !== "ready") {
      await new Promise((shown) => element.addEventListener("pathtracer:shown", shown, { once: true }));
    }
    const camera = cameraOf(plot);
    const run = document.querySelector("main").dataset.run;
    if (plot?.hidden) return;
    if (format === "png" || (format === "svg" && !camera)) {
      const { title, file } = plot.parentNode.shown.saved;
      const figure = (await plot.forExport?.(format)) ?? standalone(plot, title, camera);
      const size = { width: plot.clientWidth, height: figure.layout.height, scale: format === "png" ? 3 : 1 };
      return Plotly.downloadImage({ ...figure, config: { plotGlPixelRatio: 3 } }, { format, filename: file, ...size });
    }
    const query = new URLSearchParams(location.search);
    if (camera) {
      const scene = plot._fullLayout.scene._scene.container;
      query.set("camera", cameraText(camera));
      query.set("aspect", (scene.clientWidth / scene.clientHeight).toFixed(3));
      query.set("hidden", plot.data.flatMap((trace, at) => (trace.visible === "legendonly" ? [at] : [])).join("_"));
    }
    // Until one is chosen, each page opens on a pathway of its own.
    const inView = [...document.querySelectorAll("[data-panel]")].map((panel) => panel.shown?.saved?.pathway).find(Boolean);
    if (!element && inView && !query.get("name")) query.set("name", inView);
    app.download(app.address(`${run ? `runs/${run}/` : ""}download/${name}.${format}?${query}`));
  }

  document.addEventListener("click", (event) => {
    const item = event.target.closest?.("[data-download]");
    if (item) download(item.dataset.download, item.dataset.format);
  }, true);

  // Of the panels that wait for one thing, the first keeps asking. The others follow once it has moved on.
  function queue(element, pending) {
    const waitingFor = (what) => [...document.querySelectorAll("[data-panel]")].filter((other) => other.waits === what);
    const ask = (panel) => panel.isConnected && app.refresh(panel);
    const led = element.leads;
    element.leads = element.waits = undefined;
    if (led && led !== pending) waitingFor(led).forEach((other) => ((other.waits = undefined), ask(other)));
    if (!pending) return;
    element.dataset.state = "loading";
    if ([...document.querySelectorAll("[data-panel]")].some((other) => other.leads === pending)) element.waits = pending;
    else {
      element.leads = pending;
      element.pause = led === pending ? Math.min(2 * element.pause, 500) : 20;
      setTimeout(ask, element.pause, element);
    }
  }

  function askAfresh(element) {
    element.shown = { run: document.querySelector("main").dataset.run || null, query: "", used: [] };
    app.refresh(element);
  }

  // Left to Dash, a page's panels would all be asked for at once, and those in the window would wait for the rest.
  new MutationObserver(() => {
    const arrived = [...app.panels].filter((panel) => !panel.shown && !panel.parentNode.closest(".panel"));
    if (arrived.length) app.pin();
    arrived.forEach(askAfresh);
  }).observe(document.body, { childList: true, subtree: true });

  async function askNested(element) {
    if (element.querySelector(":scope > .plot")) return;
    await new Promise((rendered) => setTimeout(rendered));
    element.querySelectorAll("[data-panel]").forEach(askAfresh);
  }

  Object.assign((dash.pathtracer ??= {}), {
    async showPanel(result) {
      const element = result && panelNamed(result.panel);
      if (!app.isLeft(element)) {
        element.shown = result;
        queue(element, result.pending);
        if (!result.keeps) element.removeAttribute("data-stale");
        if (result.pending) return dash.no_update;
        await draw(element, result);
        await askNested(element);
        element.dataset.state = "ready";
        element.dispatchEvent(new CustomEvent("pathtracer:shown", { bubbles: true, detail: result }));
        app.refreshIfStale(element);
      }
      return dash.no_update;
    },
  });
})();
