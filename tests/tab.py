"""Browser tabs, driven as a user would."""

from contextlib import contextmanager
from urllib.parse import urljoin


def number(text):
    return float(text.replace("−", "-"))


@contextmanager
def tabs(browser, **settings):
    """Give a function that opens a tab. Any page error or outside request fails the test."""
    context = browser.new_context(viewport={"width": 1440, "height": 900}, **settings)
    context.set_default_timeout(60_000)  # the first frame may have to compile the solvers
    opened = []

    def visit(url):
        opened.append(Tab(context.new_page(), url))
        return opened[-1]

    yield visit
    context.close()
    assert [fault for tab in opened for fault in tab.faults] == []


class Tab:
    """`faults` lists the page's errors, and its requests for anything outside its own folder."""

    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._logged)
        page.route("**/*", self._requested)
        self.load(lambda: page.goto(url))

    def load(self, navigate):
        """Go to a page, and wait until it has drawn itself."""
        navigate()
        self.page.wait_for_selector("body[data-frames]")

    def _logged(self, message):
        # The browser logs a refused request too, but the page shows that to the user.
        if message.type == "error" and "status of 400" not in message.text:
            self.faults.append(message.text)

    def _requested(self, route):
        if route.request.url.startswith(urljoin(self.url, ".")):
            route.continue_()
        else:
            self.faults.append(f"outside request: {route.request.url}")
            route.abort()

    @contextmanager
    def answered(self, times=1):
        """Wait until the page has dealt with what the block does, which is `times` things."""
        frames = int(self.page.get_attribute("body", "data-frames"))
        yield
        waiting = ", ".join(f"[data-frames='{frames + i}']" for i in range(times))
        self.page.wait_for_selector(f"body:not({waiting})")

    def press(self, selector):
        with self.answered():
            self.page.click(selector)

    def choose(self, selector, value):
        with self.answered():
            self.page.select_option(selector, value)

    def set(self, parameter, value):
        with self.answered():
            self.page.fill(f"[name={parameter}]", str(value))
            self.page.keyboard.press("Enter")

    def click_on(self, selector, across=0.5, down=0.5, aside=0):
        """Click at shares of an element's box, moved `aside` by some pixels."""
        box = self.page.locator(selector).bounding_box()
        x, y = box["x"] + across * box["width"] + aside, box["y"] + down * box["height"]
        with self.answered():
            self.page.mouse.click(x, y)

    def text(self, selector):
        return self.page.inner_text(selector)

    def count(self, selector):
        return self.page.locator(selector).count()

    def rows(self, selector):
        """Return the cells of the table rows under an element, without the heading."""
        return self.page.locator(f"{selector} tr:has(td)").evaluate_all(
            "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"
        )

    def stored(self):
        """Return the ids of the rows that the model holds."""
        return self.page.locator("#which option").evaluate_all("all => all.map((o) => +o.value)")
