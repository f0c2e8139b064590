"""What a visitor does on the picks page: marks, imports, filters, the address and the keyboard."""

import json
import re
import shutil

from playwright.sync_api import expect

from app.access import api_key
from app.settings import Settings
from tests.helpers import ALIEN, LETTERBOXD, MATRIX, free_port, running, write_site
from tests.pages.steps import film, search_and_rate, visit

LIST = "Date,Name,Year,Letterboxd URI\n2024-03-01,{},https://example.org/1\n"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const name in files) dataTransfer.items.add(new File([files[name]], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def top_pick(page):
    return page.locator("#picks .title").first.inner_text()


def drop(page, files):
    expect(page.locator("#app")).to_be_visible()
    page.evaluate(DROP, files)


def test_marks_shape_the_picks_the_trend_and_the_watchlist(page, site):
    visit(page, site, "/?list=trending")
    trending = top_pick(page)
    assert trending == site.get("/trending").json()["items"][0]["display_title"]
    film(page, "#picks", trending).get_by_text("Seen it").click()
    expect(film(page, "#picks", trending)).to_have_count(0)

    page.locator("[name=list]").select_option("Picks")
    expect(page.locator("#picks-status")).to_contain_text("From your 1 seen")
    unwanted = top_pick(page)
    film(page, "#picks", unwanted).get_by_text("Not for me").click()
    expect(film(page, "#picks", unwanted)).to_have_count(0)
    wanted = top_pick(page)
    film(page, "#picks", wanted).get_by_text("Want to see").click()
    page.locator("[name=list]").select_option("Watchlist only")
    page.reload()
    expect(page.locator("#picks .title")).to_have_text([wanted])
    expect(page.locator("#mine-status")).to_contain_text("1 seen, 1 ruled out, 1 to see")


def test_details_and_the_runtime_filter(page, serve, home):
    details = {"directors": ["Ridley Scott"], "cast": ["Sigourney Weaver"], "runtime": 117}
    details |= {"overview": "In space.", "imdb_id": "tt0078748", "genres": list("ABCD")}
    server = serve(home)
    site = server.connect(api_key(Settings(home=home)))
    visit(page, site)
    expect(page.get_by_label("Genre")).to_be_visible()
    expect(page.get_by_label("Runtime")).to_be_hidden()
    movies = [{"movie_id": ALIEN} | details, {"movie_id": MATRIX, "runtime": 136}]
    site.post("/movies", json={"movies": movies}).raise_for_status()
    page.reload()
    page.get_by_label("Runtime").select_option("120")
    expect(page.locator("#picks .title")).to_have_text(["Alien"])
    expect(page.locator("#picks")).to_contain_text("117 min · A, B, C, D")
    page.locator("#picks .title").click()
    lines = ["Directed by Ridley Scott", "With Sigourney Weaver", "In space.", "See it on IMDb"]
    expect(page.locator(".details")).to_have_text(lines)
    link = page.get_by_text("See it on IMDb")
    expect(link).to_have_attribute("href", "https://www.imdb.com/title/tt0078748/")
    expect(page.locator(".verdict")).to_be_visible()


def test_files_dropped_together_and_a_near_miss(page, site):
    visit(page, site)
    lists = {"watched.csv": "Fargo,1996", "watchlist.csv": "High Noon,1952"}
    files = {name: LIST.format(row) for name, row in lists.items()}
    drop(page, files | {"ratings.csv": LETTERBOXD.replace("Alien,1979", "Alien,1985")})
    expect(page.locator("#mine-status")).to_contain_text("1 rating, 1 seen, 1 to see")
    expect(page.locator("#import-status")).to_be_in_viewport()
    page.get_by_text("It is Alien (1979)").click()
    expect(film(page, "#mine", "Alien").locator(".half")).to_have_count(1)


def test_an_import_gives_no_command_line_advice(page, site, errors):
    visit(page, site)
    drop(page, {"ratings.csv": "Title,Year,Rating\nAlien,1979,8\nLater,2098,9\nLast,2099,7\n"})
    result = page.locator("#import-status")
    expect(result).to_contain_text("is not from 0 to 5")
    expect(result).not_to_contain_text("scale")
    assert "422" in errors.pop()
    page.get_by_text("Read the ratings as out of 10").click()
    expect(result).to_contain_text("matched 1 rating. The catalogue ends in")
    expect(result).not_to_contain_text("matinee")
    expect(page.locator("#mine .full")).to_have_count(4)


def test_years_that_cannot_be_used_say_why(page, site):
    end = f"The catalogue ends in {site.get('/home').json()['last_year']}."
    visit(page, site, "/?q=oppenheimer")
    expect(page.locator("#browse-status")).to_contain_text(end)
    for years, remark in [("80 89", "in full"), ("1990 1980", "later than"), ("2020 2024", end)]:
        for name, year in zip(("from", "to"), years.split(), strict=True):
            page.locator(f"[name={name}]").fill(year)
        expect(page.locator("#filters-status")).to_contain_text(remark)


def test_back_and_reload_follow_the_address(page, site):
    visit(page, site)
    page.get_by_label("Genre").select_option("Horror")
    expect(page.locator("#picks li").filter(has_not_text="Horror")).to_have_count(0)
    first, title = top_pick(page), page.locator("#movie-title")
    page.locator("#picks .title").first.click()
    second = page.locator("dialog .title").first.inner_text()
    page.locator("dialog .title").first.click()
    page.reload()
    expect(title).to_have_text(second)
    page.go_back()
    expect(title).to_have_text(first)
    page.go_back()
    expect(title).to_be_hidden()
    expect(page.get_by_label("Genre")).to_have_value("Horror")
    page.go_back()
    expect(page.get_by_label("Genre")).to_have_value("")

    visit(page, site, f"/?film={ALIEN}")
    page.get_by_role("button", name="Close").click()
    expect(page).to_have_url(f"{site.base_url}/")


def test_a_double_click_does_one_thing_and_removing_can_be_undone(page, site):
    visit(page, site)
    for count in ("1 rating", "2 ratings"):
        page.locator("#picks").get_by_label("4 stars").first.dblclick(delay=150)
        expect(page.locator("#picks-status")).to_contain_text(count)
    titles = page.locator("#mine .title").all_inner_texts()
    page.locator("#mine .remove").first.dblclick()
    expect(page.locator("#mine .title")).to_have_text(titles[1:])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#mine .title")).to_have_text(titles)


def test_focus_stays_in_place(page, site):
    visit(page, site)
    third = page.locator("#picks li").nth(2)
    third.get_by_label("4 stars").press("Enter")
    expect(page.locator("#picks-status")).to_contain_text("1 rating")
    expect(third.get_by_label("4 stars")).to_be_focused()

    third.locator(".title").press("Enter")
    page.locator("#movie-body > .controls").get_by_label("5 stars").press("Enter")
    expect(page.locator("#picks-status")).to_contain_text("2 ratings")
    page.keyboard.press("Escape")
    expect(third.locator(".title")).to_be_focused()
    page.locator("#picks-more").press("Enter")
    expect(page.locator("#picks .title").nth(10)).to_be_focused()


def test_a_failed_or_hung_search_can_be_tried_again(page, site, errors):
    page.add_init_script(
        "const wait = AbortSignal.timeout;"
        "AbortSignal.timeout = (ms) => wait.call(AbortSignal, window.patience ?? ms)"
    )
    visit(page, site)
    expect(page.locator("#app")).to_be_visible()
    status, held = page.locator("#browse-status"), []
    page.evaluate("window.patience = 200")
    page.route(re.compile("q=alien"), lambda route: held.append(route), times=1)
    page.get_by_label("Search by title").fill("alien")
    expect(status).to_contain_text("taking too long")
    page.evaluate("window.patience = null")
    page.route(re.compile("q=alien"), lambda route: route.fulfill(status=503), times=1)
    page.keyboard.press("Enter")
    expect(status).to_contain_text("cannot answer just now")
    assert "503" in errors.pop()
    status.get_by_text("Try again").click()
    expect(film(page, "#browse", "Alien")).to_be_visible()


def test_a_rating_that_the_browser_cannot_store_says_so(page, site):
    visit(page, site)
    page.evaluate("""() => {
        for (let size = 1 << 22; size; size >>= 1) {
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }
    }""")
    search_and_rate(page, "alien", "Alien", 5)
    expect(page.locator("#toast")).to_contain_text("could not store that")
    expect(page.locator("#picks")).to_contain_text("Because you rated Alien")


def test_homes_from_files_of_one_name_share_no_ratings(page, sample, tmp_path):
    """Both are served at one address, and the id of Alien is another film's in the second."""
    ids = [movie.movie_id for movie in sample.movies]
    rotated = dict(zip(ids, ids[1:] + ids[:1], strict=True))
    movie = {"movie_id": ALIEN, "display_title": "Alien", "year": 1979, "genres": []}
    released = json.dumps([{"movie": movie, "rating": 5, "rated_at": None}])
    port = free_port()
    for own_id, expected in [(rotated.get, []), (int, ["Alien"])]:
        home = tmp_path / str(len(expected))
        files = write_site(tmp_path / "site", sample, range(1, 20), own_id)
        with running("serve", "--home", home, "--port", port, "--data", files) as server:
            visit(page, server.connect(), f"/#key={api_key(Settings(home=home))}")
            if not expected:
                page.evaluate("rows => localStorage['matinee.ratings:/:site'] = rows", released)
            page.reload()
            expect(page.locator("#app")).to_be_visible()
            expect(page.locator("#mine .title")).to_have_text(expected)
            search_and_rate(page, "fargo", "Fargo", 4)
            expect(page.locator("#picks-status")).to_contain_text("From your")
            page.goto("about:blank")
        shutil.rmtree(files)


def test_on_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 640})
    visit(page, site)
    expect(page.locator("#drop")).to_be_in_viewport()
    star = page.locator("#picks").get_by_label("3 stars").first.bounding_box()
    assert min(star["width"], star["height"]) >= 44
    page.locator("#picks .title").first.click()
    last = page.locator("dialog .marks").nth(5)
    expect(page.locator("dialog .verdict")).to_be_visible()
    scrolled = page.evaluate("scrollY")
    for x in (2, 180):  # Beside the film, and on it.
        page.mouse.move(x, 300)
        page.mouse.wheel(0, 5000)
    expect(last).to_be_in_viewport()
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport()
    assert page.evaluate("scrollY") == scrolled
