// No request is lost. One that the server did not answer waits for its return, and an ended login leads to the login page.
// Dash gives up on a failed callback and has no hook for that, so `fetch` itself is wrapped.
(() => {
  const app = (window.pathtracer ??= {});
  const plainFetch = window.fetch.bind(window);
  const GATEWAY_ERRORS = [502, 503, 504]; // a proxy, speaking for a server that is away
  const MESSAGES = {
    lost: "The server is not answering, so what is faded may be out of date. This page will carry on when it is back.",
    fault: "The server could not do what was asked, so this page may be out of date. Reload it.",
  };

  app.address = (path) => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix + path;
  app.isUnanswered = (status) => !status || GATEWAY_ERRORS.includes(status);

  const banner = Object.assign(document.createElement("p"), { className: "connection", role: "alert" });
  document.body.append(banner);

  function announce(state) {
    document.body.dataset.connection = state;
    banner.textContent = MESSAGES[state] ?? "";
  }

  // The server sends a visit on to its login page, and from there back to this address.
  app.logIn = () => {
    location.reload();
    return new Promise(() => {});
  };

  // The whole answer, or null: a connection may also break in the middle of one.
  async function attempt(url, options) {
    const response = await plainFetch(url, options).catch(() => null);
    const whole = await response?.clone().arrayBuffer().catch(() => null);
    if (response?.status === 401) await app.logIn();
    return whole && !app.isUnanswered(response.status) ? response : null;
  }

  let outage = null, tryNow = () => {};
  addEventListener("online", () => tryNow());

  async function outlast(failures) {
    announce("lost");
    do {
      await new Promise((resolve) => setTimeout((tryNow = resolve), Math.min(500 * 2 ** failures++, 8000)));
    } while (!(await attempt(app.address("api/ping"))));
    outage = null;
    announce("");
  }

  // Ends when the server answers again. All who wait share one probe, and go on in the order in which they came.
  app.reconnect = (failures) => (outage ??= outlast(failures));

  async function persist(url, options) {
    if (outage) {
      tryNow();
      await outage;
    }
    for (let failures = 0; ; failures++) {
      const response = await attempt(url, options);
      if (response) return response;
      await app.reconnect(failures);
    }
  }

  let visits = 0;
  document.addEventListener("pathtracer:leave", () => {
    visits++;
    if (!outage) announce("");
  });

  window.fetch = async (url, options) => {
    if (!String(url).startsWith(app.address(""))) return plainFetch(url, options);
    const visit = visits, response = await persist(url, options);
    // An answer to a page that has been left must not land on the next, whose parts may have the same IDs.
    if (visit !== visits && url.includes("_dash-update-component")) return new Response(null, { status: 204 });
    if (!response.ok) announce("fault");
    return response;
  };

  // The browser fetches a download by itself, and would only list it as failed.
  app.download = async (href) => {
    await fetch(app.address("api/ping"));
    Object.assign(document.createElement("a"), { href, download: "" }).click();
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest?.("main a[download]");
    if (!link) return;
    event.preventDefault();
    app.download(link.href);
  });
})();
