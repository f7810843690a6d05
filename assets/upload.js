// Makes any element with data-upload="<role>" and data-store="<id of a dcc.Store>" a drop zone (pages/components/dropzone.py).
// The file goes up in slices, so neither the browser nor the server ever holds it in memory.
(() => {
  const SLICE_BYTES = 8 * 2 ** 20;
  const RETRY_SECONDS = [1, 2, 4, 8, 8, 8]; // long enough for a server to restart
  const zoneOf = (event) => event.target.closest?.("[data-upload]");
  const address = (path) => `${JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix}api/${path}`;
  const latest = new Map(); // by store: a second file replaces one that is still on its way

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

  async function send(...details) {
    for (const seconds of [0, ...RETRY_SECONDS]) {
      if (seconds) await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      const { status, response } = await request(...details);
      if (status === 200) return response;
      if (response?.error) throw new Error(response.error);
      if (status === 401) throw new Error("You are no longer logged in. Reload the page.");
      if (status === 413) throw new Error("A proxy before the server refused the upload. It must allow requests of 10 MB.");
    }
    throw new Error("The upload was interrupted. Check the connection, then choose the file again.");
  }

  function showProgress(store, fraction) {
    const zone = document.querySelector(`[data-upload][data-store="${CSS.escape(store)}"]`);
    if (!zone) return;
    zone.setAttribute("aria-busy", fraction !== null);
    zone.style.setProperty("--uploaded", `${100 * fraction}%`);
    if (fraction === null) delete zone.dataset.progress;
    else zone.dataset.progress = `Uploading ${Math.floor(100 * fraction)}%`;
  }

  async function upload(zone, file) {
    const { upload: role, store } = zone.dataset, { name, size } = file;
    const current = () => latest.get(store) === file;
    const report = (data) => current() && window.dash_clientside.set_props(store, { data: { name, size, ...data } });
    const progress = (fraction) => current() && showProgress(store, fraction);
    latest.set(store, file);
    report({ state: "uploading" });
    progress(0);
    try {
      await file.slice(0, 1).arrayBuffer().catch(() => {
        throw new Error(`'${name}' cannot be read. Choose a file, not a folder.`);
      });
      const { id } = await send("POST", address("uploads"), JSON.stringify({ name, role, size }));
      let key = null;
      for (let offset = 0; offset < size && current(); offset += SLICE_BYTES) {
        const slice = file.slice(offset, offset + SLICE_BYTES);
        ({ key } = await send("PUT", address(`uploads/${id}?offset=${offset}`), slice, (sent) => progress((offset + sent) / size)));
      }
      report({ state: "done", key });
    } catch (error) {
      report({ state: "failed", error: error.message });
    }
    progress(null);
  }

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
    document.querySelectorAll("[data-upload]").forEach((zone) => zone.querySelector("input[type=file]") || equip(zone));
  }).observe(document.body, { childList: true, subtree: true });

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
