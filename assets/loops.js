// Frames the chosen curve in the gallery without drawing it again, and brings a newly chosen pathway into view.
(() => {
  function frame() {
    const chosen = window.dash_component_api.getLayout({ control: "name" })?.props?.value;
    const plot = document.querySelector(".gallery .js-plotly-plot");
    plot?.querySelectorAll(".barlayer .point").forEach((tile, at) => tile.classList.toggle("chosen", plot.data[0].customdata[at] === chosen));
  }

  document.addEventListener("pathtracer:shown", () => document.querySelector(".gallery") && frame());
  document.addEventListener("pathtracer:view", ({ detail: keys }) => {
    if (keys.includes("name")) document.querySelector(".one-loop")?.scrollIntoView({ block: "nearest" });
  });
})();
