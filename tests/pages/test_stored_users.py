"""The picks page with the key, stored users and groups."""

from playwright.sync_api import expect

from tests.helpers import ALIEN, LETTERBOXD, MATRIX
from tests.pages.steps import film, search_and_rate, visit


def key_link(site):
    return f"#key={site.headers['Authorization'].split()[1]}"


def stored(site, user_id):
    items = site.get(f"/users/{user_id}/ratings").json()["items"]
    return {item["movie_id"]: item["rating"] for item in items}


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_saving_once_then_carrying_on_in_another_browser(page, site):
    visit(page, site, f"/{key_link(site)}")
    search_and_rate(page, "alien", "Alien", 5)
    page.get_by_text("Stored users and groups").click()
    page.get_by_label("Save my ratings as").fill("bea")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("#stored-status")).to_contain_text("Saved as bea")
    search_and_rate(page, "matrix", "The Matrix", 2)
    expect(page.locator("#picks-status")).to_contain_text("bea's 2 ratings")
    assert stored(site, "bea") == {ALIEN: 5, MATRIX: 2}

    page.evaluate("localStorage.clear()")
    visit(page, site)
    page.get_by_text("Stored users and groups").click()
    submit(page, "Carry on as", "bea")
    expect(page.locator("#mine .title")).to_have_text(["The Matrix", "Alien"])
    page.get_by_label("Remove Alien").click()
    expect(page.locator("#picks-status")).to_contain_text("bea's 1 rating")
    assert stored(site, "bea") == {MATRIX: 2}
    page.get_by_role("button", name="Undo").click()
    film(page, "#mine", "Alien").get_by_text("Seen it").click()
    expect(page.locator("#picks-status")).to_contain_text("bea's 2 ratings, 1 seen")
    page.reload()
    expect(page.locator("#mine-status")).to_contain_text("2 ratings, 1 seen")
    page.get_by_text("Stop being bea").click()
    expect(page.locator("#mine-status")).to_have_text("None yet.")


def test_saving_withdraws_the_undo_of_a_rating_that_has_moved(page, site):
    visit(page, site, f"/{key_link(site)}")
    page.get_by_text("Stored users and groups").click()
    search_and_rate(page, "alien", "Alien", 5)
    undo = page.get_by_role("button", name="Undo")
    expect(undo).to_be_visible()
    submit(page, "Save my ratings as", "flo")
    expect(page.locator("#stored-status")).to_contain_text("Saved as flo")
    assert undo.count() == 0


def test_a_near_miss_replaces_no_newer_rating_from_another_browser(page, site):
    site.post("/users", json={"user_id": "gus"})
    export = b"Date,Name,Year,Letterboxd URI,Rating\n2020-01-02,Alien,1985,x,2\n"
    visit(page, site, f"/?as=gus{key_link(site)}")
    expect(page.locator("#mine-title")).to_have_text("gus's films")
    page.locator("#export").set_input_files(
        {"name": "ratings.csv", "mimeType": "text/csv", "buffer": export}
    )
    guess = page.get_by_role("button", name="It is Alien (1979)")
    expect(guess).to_be_visible()
    site.put(f"/users/gus/ratings/{ALIEN}", json={"rating": 5})
    guess.click()
    expect(page.locator("#mine .title")).to_have_text(["Alien"])
    assert stored(site, "gus") == {ALIEN: 5}
    page.locator("#leave").dispatch_event("click")
    expect(page.locator("#import-status")).to_be_empty()


def test_an_older_rating_replaces_no_stored_one(page, site, errors):
    site.put(f"/users/cy/ratings/{ALIEN}", json={"rating": 3})
    file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": LETTERBOXD.encode()}
    page.on("dialog", lambda question: question.accept())
    visit(page, site, f"/{key_link(site)}")
    page.get_by_text("Stored users and groups").click()
    page.locator("#export").set_input_files(file)
    expect(page.locator("#mine .title")).to_have_count(2)
    submit(page, "Save my ratings as", "cy")
    expect(page.locator("#mine-title")).to_have_text("cy's films")
    assert "409" in errors.pop()
    assert stored(site, "cy") == {ALIEN: 3, MATRIX: 4.5}

    page.locator("#export").set_input_files(file | {"name": "watched.csv"})
    expect(page.locator("#import-status")).to_contain_text("watched.csv: matched 2 ratings")
    assert stored(site, "cy") == {ALIEN: 3, MATRIX: 4.5}


def test_a_change_that_the_server_refuses_is_not_shown_as_made(page, site, errors):
    site.post("/users", json={"user_id": "di"})
    visit(page, site, f"/?as=di{key_link(site)}")
    page.route("**/ratings", lambda route: route.fulfill(status=503))
    search_and_rate(page, "alien", "Alien", 5)
    expect(page.locator("#toast")).to_contain_text("That was not stored")
    expect(page.locator("#mine-status")).to_have_text("None yet.")
    assert "503" in errors.pop()


def test_keys_are_checked_and_the_link_works_in_an_open_tab(page, site):
    site.post("/users", json={"user_id": "eve"})
    visit(page, site, "/?as=eve#key=wrong")
    alerts = ["That key is not right.", "Carrying on as eve needs the API key."]
    expect(page.get_by_role("alert")).to_have_text(alerts)
    page.get_by_text("Stored users and groups").click()
    submit(page, "API key", "wrong too")
    expect(page.locator("#key")).to_contain_text("not right")
    visit(page, site, f"/?as=eve{key_link(site)}")
    expect(page.locator("#picks-title")).to_have_text("Picks for eve")
    assert "key" not in page.url


def test_figures_and_controls_say_whose_they_are(page, site):
    visit(page, site, "/?user=1")
    first = page.locator("#picks li").first
    expect(first.locator(".chance small")).to_have_text("for 1")
    expect(first.locator(".whose")).to_have_text("Your own")
    page.get_by_text("Stored users and groups").click()
    submit(page, "Pick for a group", "1, 2")
    expect(page.locator("#picks-title")).to_have_text("Picks for 1, 2, and you")
    page.reload()
    chances = [part.split(": ")[1] for part in first.locator(".because").inner_text().split(" · ")]
    first.locator(".title").click()
    expect(page.locator(".verdict .chance")).to_contain_text(chances)
    expect(page.locator(".verdict p")).to_contain_text(["that 1 ", "that 2 ", "that you "])
