// A place along the curve, set by the pointer or the arrow keys, shows as a line in the flat figures and a marker in 3D.
(() => {
  const flatPlots = () => [...document.querySelectorAll(".along .js-plotly-plot")].filter((plot) => plot._fullLayout?.xaxis);
  let place = null, drawing = false;

  function drawLines() {
    for (const plot of flatPlots()) {
      const { xaxis, _size: size } = plot._fullLayout;
      plot.classList.toggle("has-place", place !== null);
      const box = { "--x": xaxis._offset + xaxis.l2p(place ?? 0), "--top": size.t, "--height": size.h };
      Object.entries(box).forEach(([name, pixels]) => plot.style.setProperty(name, `${pixels}px`));
    }
  }

  // A redraw in 3D is slower than the pointer, so only the latest place is drawn.
  async function drawMarker() {
    const plot = document.querySelector('[data-panel="curve"] .js-plotly-plot');
    const at = plot?.data?.findIndex((trace) => trace.meta?.track) ?? -1;
    if (drawing || at < 0 || plot.drawing) return;
    const shown = place, { track } = plot.data[at].meta;
    const [x, y, z] = track[Math.round((shown ?? 0) * (track.length - 1))].map((value) => [shown === null ? [] : [value]]);
    drawing = true;
    const camera = plot._fullLayout.scene._scene.getCamera();
    await Plotly.update(plot, { x, y, z }, { "scene.camera": camera }, [at]).finally(() => requestAnimationFrame(() => {
      drawing = false;
      if (place !== shown) drawMarker();
    }));
  }

  function moveTo(next) {
    const rounded = next === null ? null : Math.round(100 * Math.min(Math.max(next, 0), 1)) / 100;
    if (rounded === place) return;
    place = rounded;
    drawLines();
    drawMarker();
  }

  document.addEventListener("pointermove", (event) => {
    const plot = event.target.closest?.(".along .js-plotly-plot"), axis = plot?._fullLayout?.xaxis;
    if (axis) moveTo(axis.p2l(event.clientX - plot.getBoundingClientRect().left - axis._offset));
  });
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -0.02, ArrowRight: 0.02 }[event.key];
    if (step && event.target.matches(".along")) moveTo(place === null ? 0 : place + step);
  });
  // The marker stays where it was left, so that the curve can be turned to see it, until a figure is drawn anew.
  document.addEventListener("pathtracer:shown", ({ detail }) => {
    if (detail.panel === "curve") place = null;
    drawLines();
  });
})();
