// The address is the state of the page. Controls write to it; panels that read a changed key are asked for again.
(() => {
  const app = (window.pathtracer ??= {});
  const dash = (window.dash_clientside ??= {});
  const query = () => new URLSearchParams(location.search);
  const propsOf = (id) => window.dash_component_api.getLayout(id)?.props;
  const listed = (value) => (Array.isArray(value) && value.length ? value : [Array.isArray(value) ? "" : (value ?? "")]).map(String);
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  // The keys that follow a user from tab to tab of one run.
  const CARRIED = ["name", "sample", "colour", "gene"];

  // Until the next page arrives, the last one stands under an address that is not its own.
  app.isLeft = (element) => !element?.isConnected || Boolean(element.closest("main[inert]"));

  // Each tab is found as it was left.
  const remember = () => sessionStorage.setItem(`view:${location.pathname}`, location.search);
  const remembered = (path) => sessionStorage.getItem(`view:${path}`) ?? "";

  function here() {
    remember();
    document.querySelector("main")?.setAttribute("inert", "");
    document.dispatchEvent(new CustomEvent("pathtracer:leave"));
    document.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot)); // frees WebGL contexts
    return { path: location.pathname, query: location.search, visit: performance.now() };
  }

  // Draw the current address afresh.
  app.reload = () => dash.set_props("address", { data: here() });

  app.open = (href) => {
    history.pushState({}, "", href);
    scrollTo(0, 0);
    app.reload();
  };

  // Write values into the address, and bring controls and panels into line.
  app.setView = (values) => {
    if (app.isLeft(document.querySelector("main"))) return;
    const next = query();
    for (const [key, value] of Object.entries(values)) {
      next.delete(key);
      listed(value).forEach((item) => next.append(key, item));
      showInControl(key, value);
    }
    const changed = Object.keys(values).filter((key) => !same(next.getAll(key), query().getAll(key)));
    history.replaceState({}, "", `${location.pathname}?${next}`);
    remember();
    document.dispatchEvent(new CustomEvent("pathtracer:view", { detail: changed }));
    document.querySelectorAll("[data-panel]").forEach(app.refreshIfStale);
  };

  // A default that would be another tomorrow, such as the newest run, goes into the address.
  app.pin = () => {
    const pinned = [...new URLSearchParams(document.querySelector("main [data-pin]")?.dataset.pin)].filter(([key]) => !query().get(key));
    if (pinned.length) app.setView(Object.fromEntries(pinned));
  };

  function showInControl(key, value) {
    const control = propsOf({ control: key });
    if (control && !same(listed(control.value), listed(value))) {
      dash.set_props({ control: key }, { value: Array.isArray(control.value) ? [value].flat().filter(Boolean) : value || null });
    }
    const toggle = propsOf({ switch: key });
    if (toggle && String(toggle.checked) !== String(value)) dash.set_props({ switch: key }, { checked: !toggle.checked });
  }

  // A typed control reports after a pause, but the click that follows the typing must find it in the address.
  document.addEventListener("focusout", ({ target }) => {
    const id = target.id?.startsWith("{") && JSON.parse(target.id), key = id.control ?? id.settles;
    const control = key && propsOf(id);
    if (control?.debounce && String(control.value ?? "") !== target.value) app.setView({ [key]: target.value });
  });

  // Fade a panel and ask for it again if a key that it read has changed. One request at a time: its answer checks again.
  app.refreshIfStale = (element) => {
    const shown = element.shown;
    if (!shown) return;
    const then = new URLSearchParams(shown.query), now = query();
    if (shown.used.every((key) => same(then.getAll(key), now.getAll(key)))) return;
    element.toggleAttribute("data-stale", true);
    if (element.dataset.state !== "loading") app.refresh(element);
  };

  // A slot in a toolbar has no box of its own.
  app.inWindow = (element) => {
    const { top, bottom } = (element.matches(".toolbar > *") ? element.parentNode : element).getBoundingClientRect();
    return top < innerHeight && bottom >= 0;
  };
  const nextFrame = () => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));

  // What is outside the window waits for the panels inside it, and for the frame that shows them.
  app.giveWay = async (element) => {
    const busy = () => [...app.panels].some((other) => other.dataset.state !== "ready" && !other.waits && app.inWindow(other));
    if (document.hidden || app.inWindow(element)) return;
    // Asking for frames all the while would have the browser draw them.
    do await new Promise((resume) => setTimeout(resume, 40)); while (element.isConnected && !app.inWindow(element) && busy());
    await nextFrame();
    await nextFrame();
  };

  app.refresh = async (element) => {
    element.dataset.state = "loading";
    await app.giveWay(element);
    if (app.isLeft(element)) return;
    const data = { run: element.shown.run, query: location.search, asked: performance.now() };
    dash.set_props({ panel: element.dataset.panel, part: "request" }, { data });
  };

  // Carry out a Click with the value that was clicked.
  app.act = ({ key, href, also, adds }, value) => {
    const joined = () => [...new Set([...query().getAll(key).filter(Boolean), String(value)])];
    const values = { ...also, [key]: adds ? joined() : String(value) };
    if (!href) return app.setView(values);
    const target = new URL(href, location.href);
    Object.entries(values).forEach(([name, item]) => target.searchParams.set(name, item));
    app.open(target);
  };

  // Through the first `among` options, or else through all.
  function step({ key, step: by }) {
    const { data, value, "data-among": among } = propsOf({ control: key });
    const values = data.slice(0, among).map((option) => option.value ?? option), at = values.indexOf(value);
    app.setView({ [key]: values.at(at < 0 ? 0 : (at + Number(by)) % values.length) });
  }

  function follow(link) {
    const target = new URL(link.href), own = new URLSearchParams(target.search);
    if (link.matches(".tabs a:not([aria-current])")) target.search = remembered(target.pathname);
    if (link.matches(".loop-parts a")) target.search = location.search;
    if (link.closest(".tabs, .saved")) CARRIED.forEach((key) => query().has(key) && target.searchParams.set(key, query().get(key)));
    for (const key of own.keys()) target.searchParams.delete(key);
    own.forEach((value, key) => target.searchParams.append(key, value));
    app.open(target);
  }

  document.addEventListener("click", (event) => {
    const element = event.target.closest?.("a.route, [data-step], [data-set]");
    if (!element || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (element.dataset.step) step(element.dataset);
    else if (element.dataset.set) app.setView(Object.fromEntries(new URLSearchParams(element.dataset.set)));
    else follow(element);
  });
  addEventListener("popstate", app.reload);
  addEventListener("_dashprivate_pushstate", app.reload); // what Dash's own links announce

  Object.assign((dash.pathtracer ??= {}), {
    goTo(target) {
      if (target?.panels) {
        document.querySelectorAll("[data-panel]").forEach((element) => element.shown && app.refresh(element));
        return dash.no_update;
      }
      if (target?.href) history.pushState({}, "", target.href);
      return here();
    },
    setTitle(title) {
      document.title = `${title} · PathTracer`;
    },
    controlChanged(value, id) {
      app.setView({ [id.control ?? id.switch]: value });
      return dash.no_update;
    },
  });
})();
