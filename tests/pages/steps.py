from playwright.sync_api import expect


def visit(page, site, path="/"):
    return page.goto(f"{site.base_url}{path}")


def search_and_rate(page, query, title, stars):
    page.get_by_label("Search by title").fill(query)
    expect(page.locator("#browse-status")).to_contain_text("found")
    group = page.locator("#browse").get_by_role("group", name=f"Rate {title}", exact=True)
    group.get_by_label(f"{stars} star").click()


def film(page, within, title):
    return page.locator(f"{within} .film").filter(has=page.get_by_text(title, exact=True))
