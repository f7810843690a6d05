// Dash's polyfill replaces these with versions for old browsers. Plotly calls them for every point, and would take a
// quarter longer to draw. An empty frame still has the browser's own.
(() => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  const { String: { prototype: { trim } }, parseFloat, parseInt } = frame.contentWindow;
  String.prototype.trim = trim;
  Object.assign(window, { parseFloat, parseInt });
  frame.remove();
})();
