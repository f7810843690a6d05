// The new-run form (pages/new/page.py): files go into the address, and Start follows the form's state.
(() => {
  const app = (window.pathtracer ??= {});
  const dash = (window.dash_clientside ??= {});
  const query = () => new URLSearchParams(location.search);
  const say = (id, children) => document.getElementById(id) && dash.set_props(id, { children });

  // What was said of one file must not be applied to the next.
  function forget(role, defaults) {
    const stale = Object.entries(defaults).filter(([key]) => query().get(key));
    if (stale.length) app.setView(Object.fromEntries(stale));
    say(`new-${role}-refusal`, null);
  }

  // A proposed reference group that has been in view counts as chosen: the next table does not change it unnoticed.
  function keepReference() {
    const reference = window.dash_component_api.getLayout({ control: "reference" })?.props?.value;
    const before = new URLSearchParams(document.querySelector('[data-panel="new-needs"]')?.shown?.query);
    if (reference && before.get("phenotype") && query().get("phenotype")) app.setView({ reference });
  }

  document.addEventListener("pathtracer:view", ({ detail: keys }) => {
    const ofFile = JSON.parse(document.querySelector(".new-run")?.dataset.ofFile ?? "{}");
    keys.filter((key) => key in ofFile).forEach((role) => forget(role, ofFile[role]));
    if (keys.includes("phenotype")) keepReference();
    say("new-refusal", null);
  });

  const isBlocked = () => Boolean(document.querySelector(".new-run :is(.blocked, .start-status .working, [data-upload][aria-busy=true])"));

  // The control that had the focus gets it back after its panel is redrawn.
  let focused;
  document.addEventListener("focusin", ({ target }) => (focused = target.closest?.(".new-run") && target));
  document.addEventListener("pointerdown", () => (focused = null), true);

  new MutationObserver(() => {
    const form = document.querySelector(".new-run");
    if (!form) return;
    document.getElementById("new-start")?.setAttribute("aria-disabled", isBlocked());
    form.classList.toggle("has-matrix", Boolean(query().get("expression")));
    if (focused?.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["aria-busy", "data-state"] });

  document.addEventListener("click", (event) => {
    if (!event.target.closest?.("#new-start") || event.detail > 1) return;
    if (isBlocked()) document.querySelector(".new-run .problem")?.scrollIntoView({ block: "center" });
    else dash.set_props("new-started", { data: { query: location.search, at: performance.now() } });
  });

  Object.assign((dash.pathtracer ??= {}), {
    uploadChanged(upload, store) {
      const role = store.split("-")[1];
      say(`new-${role}-refusal`, upload?.error ?? null);
      if (upload?.state === "done") app.setView({ [role]: upload.key });
    },
    fileChosen({ at, ...keys }) {
      app.setView(keys);
    },
    settled(value, id) {
      app.setView({ [id.settles]: value });
      return dash.no_update;
    },
  });
})();
