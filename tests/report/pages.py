"""Ways to use a page, as its readers do."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
EMPTY = "No cell is left to draw"
POINTS = "svg [role=button]"


def drawn(page):
    """Waits for the figures in view, and gives their names."""
    page.wait_for_function("""() => document.querySelector("main").ariaBusy === "false"
        && [...document.querySelectorAll(".plot")].every((plot) => !plot.clientWidth || !plot.firstChild
            || Math.abs(plot.querySelector("svg").clientWidth - plot.clientWidth) < 3)""")
    figures = page.locator("figure:visible", has_not_text=EMPTY).all()
    assert all(figure.locator("svg .role-mark path").count() for figure in figures)
    return [figure.get_attribute("data-name") for figure in figures]


def saved(figure, kind):
    with figure.page.expect_download() as download:
        figure.get_by_role("button", name=f"Save as {kind}").click()
    return download.value


def tab_to(page, target, most=80):
    for _ in range(most):
        page.keyboard.press("Tab")
        if target.evaluate_all("each => each.includes(document.activeElement)"):
            return
    raise AssertionError("Tab never got there")


def tap_beside(point):
    """A finger does not hit a small point exactly."""
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    point.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] - 5)


def serious_faults(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def view_of(page):
    """All that a reader sees: the text, which includes that of the figures, and what each control says."""
    drawn(page)
    controls = "all => all.map(each => each.type === 'checkbox' ? each.checked : each.value)"
    return page.locator("main").inner_text(), page.locator("[data-view]:visible").evaluate_all(controls)


def set_each_control(page):
    """Changes one control of each name after another, and gives that name."""
    name_of = "each => each.dataset.view ?? `sort-${each.closest('table').dataset.sort}`"
    controls = page.locator(":is(select, input)[data-view], [data-sort] th:nth-child(3) button").locator(
        "visible=true"
    )
    done = set()
    while todo := {
        name: place
        for place, name in enumerate(controls.evaluate_all(f"all => all.map({name_of})"))
        if name not in done
    }:
        name, place = next(iter(todo.items()))
        control = controls.nth(place)
        if control.evaluate("each => each.matches('select')"):
            others = control.evaluate(
                "each => [...each.options].filter(o => !o.selected && !o.disabled).map(o => o.value)"
            )
            control.select_option(others[0] if others else control.input_value())
        elif control.get_attribute("type") == "search":
            control.fill("nuts")
        else:
            control.click()
        done.add(name)
        drawn(page)
        yield name


def reopens_each_view(page, visit, path):
    """The names of the controls. After each is set, a new page at the same address must show the same."""
    names = []
    for name in set_each_control(page):
        again = visit(path, f"#{page.url.partition('#')[2]}")
        assert view_of(again) == view_of(page), name
        again.close()
        names.append(name)
    return names
