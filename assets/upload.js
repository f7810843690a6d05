// Makes any element with data-upload="<role>" and data-store="<id of a dcc.Store>" a drop zone (pages/components/dropzone.py).
// The file goes up in slices, so neither the browser nor the server ever holds it in memory.
// An upload belongs to the page that it was dropped on, and goes on while other pages are open.
(() => {
  const app = (window.pathtracer ??= {});
  const SLICE_BYTES = 8 * 2 ** 20;
  const MOST_TRIES = 5; // with a server that answers otherwise: the file may have changed, or a proxy may cut it off
  const zoneOf = (event) => event.target.closest?.("[data-upload]");
  const underWay = new Set();

  function request(method, url, body, onProgress) {
    return new Promise((resolve) => {
      const xhr = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      xhr.open(method, url);
      xhr.setRequestHeader("Content-Type", typeof body === "string" ? "application/json" : "application/octet-stream");
      xhr.upload.onprogress = (event) => onProgress?.(event.loaded);
      xhr.onloadend = () => resolve(xhr);
      xhr.send(body);
    });
  }

  async function send(method, path, body, onProgress) {
    for (let failures = 0; failures < MOST_TRIES; failures++) {
      const { status, response } = await request(method, app.address(`api/${path}`), body, onProgress);
      if (status === 200) return response;
      if (response?.error) throw new Error(response.error);
      if (status === 413) throw new Error("A proxy before the server refused the upload. It must allow requests of 10 MB.");
      if (status !== 401 && !app.isUnanswered(status)) break;
      await app.reconnect(failures); // which leads to the login, if that has ended
    }
    throw new Error("The upload was interrupted. Check the connection, then choose the file again.");
  }

  // The upload's zone, if its page is the one in view.
  function zoneInView({ page, store }) {
    const zone = page.pathname === location.pathname && document.querySelector(`[data-upload][data-store="${CSS.escape(store)}"]`);
    return zone && !app.isLeft(zone) ? zone : null;
  }

  const tray = Object.assign(document.createElement("div"), { className: "uploads", role: "status" });
  document.body.append(tray);

  // How an upload stands, for when its page is not in view.
  function addNote({ page, title }) {
    const note = Object.assign(document.createElement("p"), { hidden: true });
    const link = Object.assign(document.createElement("a"), { href: page.href, className: "route", textContent: title });
    const close = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Dismiss" });
    link.onclick = close.onclick = () => note.dataset.state && setTimeout(() => note.remove());
    note.append(link, close, document.createElement("span"));
    return tray.appendChild(note);
  }

  function showProgress(upload, fraction) {
    const zone = zoneInView(upload), percent = `${Math.floor(100 * fraction)}%`;
    upload.fraction = fraction;
    upload.note.hidden = Boolean(zone);
    upload.note.lastChild.textContent = `Uploading “${upload.name}”: ${percent}`;
    if (!zone || zone.dataset.progress === `Uploading ${percent}`) return;
    zone.setAttribute("aria-busy", true);
    zone.style.setProperty("--uploaded", percent);
    zone.dataset.progress = `Uploading ${percent}`;
  }

  function finish(upload, outcome) {
    const zone = zoneInView(upload), { note, name, store } = upload;
    if (zone) {
      window.dash_clientside.set_props(store, { data: { name, ...outcome, at: performance.now() } });
      zone.setAttribute("aria-busy", false);
      delete zone.dataset.progress;
      return note.remove();
    }
    Object.assign(note, { hidden: false }).dataset.state = outcome.state;
    note.lastChild.textContent = outcome.error ?? outcome.said?.[0] ?? `“${name}” is on the server. Choose it from that page's menu.`;
  }

  const discard = ({ id }) => id && fetch(app.address(`api/uploads/${id}`), { method: "DELETE", keepalive: true });

  async function transfer(upload, file) {
    const { name, size } = file;
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error(`'${name}' cannot be read. Choose a file, not a folder.`);
    });
    ({ id: upload.id } = await send("POST", "uploads", JSON.stringify({ name, role: upload.role, size })));
    for (let offset = 0; offset < size && underWay.has(upload); offset += SLICE_BYTES) {
      const progress = (sent) => underWay.has(upload) && showProgress(upload, (offset + sent) / size);
      ({ key: upload.key } = await send("PUT", `uploads/${upload.id}?offset=${offset}`, file.slice(offset, offset + SLICE_BYTES), progress));
    }
  }

  async function upload(zone, file) {
    const { upload: role, store, receiver } = zone.dataset;
    const upload = { role, store, name: file.name, page: new URL(location), title: document.title.replace(/ · [^·]*$/, "") };
    // A form holds one file for each input, so a second replaces the one on its way. A receiver takes them all.
    const replaced = [...underWay].filter((other) => !receiver && zoneInView(other) && other.store === store);
    replaced.forEach((other) => (underWay.delete(other), other.note.remove()));
    underWay.add(Object.assign(upload, { note: addNote(upload) }));
    window.dash_clientside.set_props(store, { data: { name: file.name, state: "uploading" } });
    showProgress(upload, 0);
    let outcome = { state: "done" };
    try {
      await transfer(upload, file);
      if (receiver) Object.assign(outcome, await send("POST", `${receiver}/${upload.id}`));
    } catch (error) {
      outcome = { state: "failed", error: error.message };
    }
    const wanted = underWay.delete(upload);
    if (wanted) finish(upload, { ...outcome, key: upload.key });
    if (!wanted || !upload.key) discard(upload);
  }

  // Closing the tab does end an upload. A file that has arrived whole is dealt with even so.
  const unfinished = () => [...underWay].filter((upload) => !upload.key);
  addEventListener("beforeunload", (event) => unfinished().length && event.preventDefault());
  addEventListener("pagehide", () => unfinished().forEach(discard));

  function equip(zone) {
    const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
    input.addEventListener("click", (event) => event.stopPropagation());
    input.addEventListener("change", () => {
      if (input.files.length) upload(zone, input.files[0]);
      input.value = ""; // so that the same file can be chosen again
    });
    zone.append(input);
    Object.assign(zone, { tabIndex: 0, role: "button" });
  }

  new MutationObserver(() => {
    underWay.forEach((upload) => showProgress(upload, upload.fraction));
    document.querySelectorAll("[data-upload]").forEach((zone) => zone.querySelector("input[type=file]") || equip(zone));
  }).observe(document.getElementById("react-entry-point"), { childList: true, subtree: true });

  const choose = (zone) => zone?.querySelector("input[type=file]").click();
  document.addEventListener("click", (event) => choose(zoneOf(event)));
  document.addEventListener("keydown", (event) => {
    if (event.target !== zoneOf(event) || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    choose(event.target);
  });

  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault(); // a file that misses its zone must not replace the page
      const zone = zoneOf(event);
      zone?.toggleAttribute("data-dragging", kind === "dragover");
      if (zone && kind === "drop") upload(zone, event.dataTransfer.files[0]);
    });
  }
})();
