"""A browser tab on the dashboard, used as a person would use it."""

import base64
import copy
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import sync_playwright

from tests.serving import TOKEN

#: Chromium loads its own toolbar's pages for every new context, which takes most of a second.
_TOOLBAR = "PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup"
#: Playwright turns these off, but only the last list of features counts.
_AS_PLAYWRIGHT = (
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,"
    "LensOverlay,MediaRouter,PaintHolding,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning,"
    "AvoidCorsURLLoaderRestartOnRedirect,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--enable-unsafe-swiftshader",
    f"--disable-features={_TOOLBAR},{_AS_PLAYWRIGHT}",
]
_SETTLED = """() => document.querySelector('main:not([inert])') && !document.querySelector('[data-dash-is-loading]')
    && [...document.querySelectorAll('[data-panel]')].every(panel => panel.dataset.state === 'ready')"""


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


class Dashboard:
    """Logged in, unless `token` is None. `faults` collects console errors, failed panels and requests elsewhere."""

    def __init__(self, browser, url, token=TOKEN, **context):
        self.url = url.rstrip("/")
        self._watch(browser.new_context(viewport={"width": 1280, "height": 720}, **context).new_page())
        if token and url.startswith("http"):
            assert self.page.request.get(f"{self.url}/?token={token}", max_redirects=0).status == 303

    def beside(self):
        """Another tab, with the same login."""
        other = copy.copy(self)
        other._watch(self.page.context.new_page())
        return other

    def _watch(self, page):
        self.page, self.faults = page, []
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._check_host)

    def _check_host(self, request):
        if urlsplit(request.url).netloc not in ("", urlsplit(self.url).netloc):
            self.faults.append(f"request to {request.url}")

    def open(self, path):
        self.page.goto(self.url + path)
        return self.settle()

    def settle(self):
        """Wait until every panel shows the current address."""
        self.page.bring_to_front()  # behind another, a tab gets one frame a second
        for _ in range(2):  # a panel's answer may bring further panels
            self.page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done, 30)))")
            self.page.wait_for_function(_SETTLED)
        self.faults += self.page.locator(".notice-fault").all_inner_texts()
        return self

    @property
    def query(self):
        return parse_qs(urlsplit(self.page.url).query, keep_blank_values=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input:visible, textarea:visible"))

    def choose(self, label, option):
        field = self.field(label)
        field.click()
        if field.is_editable():
            field.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def type(self, label, text):
        before = self.page.url
        self.field(label).fill(text)
        self.page.wait_for_function("before => location.href !== before", arg=before)
        return self.settle()

    def upload(self, role, path):
        """Drop a file on the new-run form, and wait until the address names it."""
        before = self.query.get(role, [""])[0]
        self.page.locator(f'[data-upload="{role}"] input').first.set_input_files(path)
        changed = "([role, before]) => (new URLSearchParams(location.search).get(role) ?? '') !== before"
        self.page.wait_for_function(changed, arg=[role, before])
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name).click()
        return self.settle()

    def tab(self, name):
        """Open a page of the run, by way of its question's menu if it is in one."""
        link = self.page.get_by_role("link", name=name, exact=True, include_hidden=True)
        if (menu := self.page.locator(".tabs .question", has=link)).count():
            menu.get_by_role("button").click()
        self.page.locator(".tabs").locator(link).click()
        self.page.locator(".tabs [aria-current]").get_by_text(name, exact=True).wait_for()
        return self.settle()

    def panel(self, name):
        return self.page.locator(f'[data-panel="{name}"]')

    def plot(self, name):
        return self.panel(name).locator("> .plot")

    def traces(self, name):
        """The traces as drawn, with arrays decoded."""
        return [_decoded(trace) for trace in self.plot(name).evaluate("plot => JSON.parse(JSON.stringify(plot.data))")]

    def rows(self, name):
        """The visible rows of a table, top first, as {field: text}."""
        self.panel(name).locator(".ag-row").first.wait_for()
        return self.panel(name).evaluate(
            """panel => [...panel.querySelectorAll('.ag-row')]
                .sort((a, b) => a.getAttribute('row-index') - b.getAttribute('row-index'))
                .map(row => Object.fromEntries([...row.querySelectorAll('.ag-cell')]
                    .map(cell => [cell.getAttribute('col-id'), cell.textContent])))"""
        )

    def facts(self, name):
        panel = self.panel(name)
        return dict(zip(panel.locator("dt").all_inner_texts(), panel.locator("dd").all_inner_texts(), strict=True))

    def camera(self, name="curve"):
        eye = self.plot(name).evaluate("plot => plot._fullLayout.scene._scene.getCamera().eye")
        return np.array([eye["x"], eye["y"], eye["z"]])

    def drag(self, name, start=(0.55, 0.5), end=(0.75, 0.6)):
        """Drag across a plot, between points given as shares of its width and height."""
        self.plot(name).scroll_into_view_if_needed()
        box, mouse = self.plot(name).bounding_box(), self.page.mouse
        (x0, y0), (x1, y1) = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
        mouse.move(x0, y0)
        mouse.down()
        mouse.move(x1, y1, steps=5)
        mouse.up()
        self.page.wait_for_timeout(400)  # a 3D camera eases to rest
        return self.settle()

    def download(self, name, file_format):
        """The bytes of a download from the menu on a panel's card."""
        card = self.page.locator(".card", has=self.panel(name)).last
        card.locator("> header").get_by_role("button", name="Download").click()
        with self.page.expect_download() as started:
            self.page.locator(f'[data-download="{name}"][data-format="{file_format}"]').click()
        return started.value.path().read_bytes()


def _decoded(value):
    if not isinstance(value, dict):
        return value
    if "bdata" in value:
        flat = np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"])
        return flat.reshape([int(size) for size in str(value.get("shape", -1)).split(",")])
    return {key: _decoded(item) for key, item in value.items()}
