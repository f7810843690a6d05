"""A run's tabs, grouped by the question that their pages answer."""

from pages.registry import QUESTIONS, all_pages


def open_menus(dashboard):
    return dashboard.page.locator('.tabs [aria-expanded="true"]').all_inner_texts()


def test_every_page_is_two_clicks_away_in_a_bar_of_one_row(dashboard, runs):
    name = runs["pathtracer"].pathways.index[3]
    dashboard.open(f"/runs/pathtracer/details?name={name}")
    for page in (page for page in all_pages() if page.of_run):
        dashboard.tab(page.title)
        assert dashboard.page.url.split("?")[0].endswith(f"/{page.slug}")
        assert dashboard.query["name"] == [name]
        assert open_menus(dashboard) == []
        assert dashboard.page.locator(".run-bar").bounding_box()["height"] <= 41
        assert dashboard.page.locator(".tabs").bounding_box()["x"] > 250  # room for the run's name


def test_the_menus_work_by_keyboard(dashboard):
    keyboard = dashboard.open("/runs/pathtracer/details").page.keyboard
    dashboard.page.get_by_role("button", name="Which samples?").focus()
    keyboard.press("Enter")
    assert open_menus(dashboard) == ["Which samples?"]
    keyboard.press("Escape")
    assert open_menus(dashboard) == []
    keyboard.press("Space")
    for _ in range(len(QUESTIONS["Which samples?"]) + 1):
        keyboard.press("Tab")
    assert open_menus(dashboard) == []
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        keyboard.press(key)
    dashboard.page.wait_for_url("**/outcomes")
