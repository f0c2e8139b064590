"""The pages in Chromium."""

import copy
import re
import shutil
import subprocess

import httpx2
import pandas as pd
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from app.access import api_key
from app.settings import Settings
from app.web.standalone import report_html
from ml.recommender.report import view
from tests.helpers import (
    ALIEN,
    LETTERBOXD,
    MATRIX,
    free_port,
    program,
    succeed,
    wait_for,
    write_site,
)
from tests.pages.steps import search_and_rate, visit
from tests.released import RELEASES

MARKUP = '<img src=x onerror="document.title=1"></script> & Co'
NGINX = """
daemon off; pid {folder}/pid; master_process off; events {{}}
http {{
    access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
    fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; location /films/ {{ proxy_pass {upstream}/; }} }}
}}
"""


def test_rating_changes_the_picks_and_outlives_a_reload(page, site):
    users = site.get("/users").json()["total"]
    assert "default-src 'none'" in visit(page, site).headers["content-security-policy"]
    search_and_rate(page, "shinning", "The Shining", 5)
    first = page.locator("#picks li").first
    expect(first).to_contain_text("Because you rated The Shining 5★")
    expect(first).to_contain_text("Horror")

    page.reload()
    page.locator("#mine").get_by_label("1 star", exact=True).click()
    expect(first).not_to_contain_text("Horror")
    page.get_by_label("Remove The Shining").click()
    expect(page.locator("#picks-status")).to_contain_text("What most people like")
    assert site.get("/users").json()["total"] == users


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_ratings_that_a_released_page_stored_still_load(page, serve, release, tmp_path):
    shutil.unpack_archive(release / "home.zip", tmp_path)
    page.add_init_script(f"Object.assign(localStorage, {(release / 'browser.json').read_text()})")
    server = serve(tmp_path)
    visit(page, server.connect(), f"/#key={api_key(Settings(home=tmp_path))}")
    expect(page.locator("#mine .title")).to_have_text(["The Matrix", "Alien"])
    expect(page.locator("#picks")).to_contain_text("Alien 5★")

    owner = server.connect(api_key(Settings(home=tmp_path)))
    owner.put("/movies/a-slug", json={"title": "New (2020)"}).raise_for_status()
    page.reload()  # Every id is now a string.
    expect(page.locator("#picks")).to_contain_text("Alien 5★")
    search_and_rate(page, "alien", "Alien", 3)
    expect(page.locator("#mine .title")).to_have_text(["Alien", "The Matrix"])
    page.get_by_label("Remove The Matrix").click()
    expect(page.locator("#mine .title")).to_have_text(["Alien"])


def test_a_site_with_text_ids_and_plays_alone(page, serve, sample, tmp_path):
    files = write_site(tmp_path / "site", sample, range(1, 60), "film #{}?%".format, "watch")
    server = serve(tmp_path, "--data", files)
    site = server.connect()
    visit(page, site, f"/#key={api_key(Settings(home=tmp_path))}")
    expect(page.locator("#picks .because").first).to_have_text(re.compile("Popular|Trending"))
    search_and_rate(page, "alien", "Alien", 5)
    expect(page.locator("#mine [aria-pressed=true]")).to_have_attribute("aria-label", "5 stars")
    expect(page.locator("#picks")).to_contain_text("Because you rated Alien")
    expect(page.locator("#for-you")).not_to_contain_text(re.compile("chance|%|false|null"))
    page.locator("#mine .title").click()
    expect(page.get_by_role("dialog").locator(".film")).to_have_count(5)
    expect(page.get_by_role("dialog")).not_to_contain_text(re.compile("predict|Loading"))

    visit(page, site, "/report")
    expect(page.locator(".headline h2")).to_have_text(["Future picks", "Held-out picks"])
    expect(page.locator("main")).not_to_contain_text(re.compile("AUC|Accuracy|Disliked"))


def test_likes_explain_a_chance_where_there_are_no_stars(page, serve, sample, tmp_path):
    files = write_site(tmp_path / "site", sample, range(1, 30), kind="like")
    events = pd.read_csv(files / "events.csv")
    events.loc[events["movieId"] % 2 == 1, "kind"] = "dislike"
    events.to_csv(files / "events.csv", index=False)
    server = serve(tmp_path, "--data", files)
    visit(page, server.connect(), f"/#key={api_key(Settings(home=tmp_path))}")
    page.get_by_text("Stored users and groups").click()
    page.get_by_label("See the picks of").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#picks")).to_contain_text("Because of ")
    page.locator("#picks .title").first.click()
    expect(page.locator(".reasons li").first).to_contain_text(re.compile(", (dis)?liked"))
    expect(page.get_by_role("dialog")).not_to_contain_text(re.compile("Expected|null"))


def test_rating_with_the_keyboard_alone(page, site):
    visit(page, site)
    page.get_by_label("Search by title").click()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#mine").get_by_label("4 stars")).to_have_attribute("aria-pressed", "true")


def test_filters_empty_states_and_a_movies_details(page, site):
    visit(page, site)
    search_and_rate(page, "alien", "Alien", 5)
    page.get_by_label("Search by title").fill("qqqqzzzz")
    expect(page.locator("#browse-status")).to_contain_text("No title matches")
    page.get_by_label("Genre").select_option("Western")
    page.locator("[name=to]").fill("1953")
    expect(page.locator("#picks .title")).to_have_text(["High Noon"])

    page.get_by_role("button", name="High Noon", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Alien, rated 5★")
    expect(page.get_by_role("dialog").locator(".film")).to_have_count(5)
    page.keyboard.press("Escape")
    page.locator("[name=from]").fill("1953")
    expect(page.locator("#picks-status")).to_contain_text("No film fits")


def test_bringing_an_export(page, site, errors):
    def choose(content):
        file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": content.encode()}
        page.locator("#export").set_input_files(file)

    visit(page, site)
    expect(page.locator("#picks li")).to_have_count(10)
    choose(LETTERBOXD)
    expect(page.locator("#mine .title")).to_have_text(["Alien", "The Matrix"])
    expect(page.locator("#import-status")).to_contain_text("Jaws 2 (1976): no sure match")
    choose("not,an,export\n")
    expect(page.locator("#import-status")).to_contain_text("expected a header")
    assert "422" in errors.pop()


def test_titles_and_ids_stay_text_and_the_key_unlocks_stored_users(page, site):
    site.put("/movies/77", json={"title": f"{MARKUP} (2001)", "genres": ["<b>"]})
    user_id = "<i>ada & #1"
    visit(page, site, f"/#key={site.headers['Authorization'].split()[1]}")
    search_and_rate(page, "onerror", MARKUP, 5)
    assert "key" not in page.url
    page.locator("#mine .title").click()
    expect(page.locator("#movie-title")).to_have_text(MARKUP)
    page.keyboard.press("Escape")

    page.get_by_text("Stored users and groups").click()
    for label, text, shown in [
        ("Save my ratings as", user_id, f"Saved as {user_id}."),
        ("See the picks of", "1", "Picks for 1"),
        ("Pick for a group", f"1, {user_id}", f"{user_id}: "),
    ]:
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(shown)
    assert page.locator("img, i, b").count() == 0


def test_the_page_shows_a_start_and_then_carries_on(page, serve, home, errors):
    with FileLock(home / "models" / ".start.lock"):
        server = serve(home)
        page.goto(wait_for(lambda: re.search(r"starting at (\S+)\n", server.log))[1])
        expect(page.locator("#notice")).to_contain_text("Matinee is starting: Opening the home.")
    expect(page.locator("#picks li").first).to_be_visible()
    errors[:] = [error for error in errors if "503" not in error]


def test_a_private_home_asks_for_the_key(page, serve, home, errors):
    server = serve(home, env={"MATINEE_PUBLIC": "false"})
    visit(page, server.connect())
    page.get_by_label("API key").fill(api_key(Settings(home=home)))
    page.keyboard.press("Enter")
    expect(page.locator("#picks-more")).to_be_visible()
    server.kill()
    page.locator("#picks-more").click()
    expect(page.locator("#picks-status")).to_contain_text("cannot be reached")
    assert ["401" in errors[0], "REFUSED" in errors[1], len(errors)] == [True, True, 2]
    errors.clear()


def check_report(page, report):
    expect(page.locator(".headline strong").first).to_have_text(f"{report['auc']:.1%}")
    expect(page.locator("main")).to_contain_text("Synthetic sample")
    expect(page.get_by_role("img")).to_have_count(6)
    expect(page.locator(".cell").nth(1)).to_have_text(f"{report['confusion_matrix']['tp']:,}")
    expect(page.locator("output")).to_contain_text(f"recall {report['recall']:.1%}")
    page.get_by_label("Threshold").fill("0")
    expect(page.locator("output")).to_contain_text("recall 100.0%")


def test_the_report(page, site):
    visit(page, site, "/report")
    check_report(page, site.get("/metrics").json())


def test_the_report_as_one_file(page, home, owner, tmp_path):
    owner.put(f"/movies/{MATRIX}", json={"title": f"The Matrix {MARKUP} (1999)"})
    for options in ([], ["--movie", MATRIX]):
        succeed("evaluate", "--home", home, "--html", tmp_path / "r.html", *options)
        page.goto((tmp_path / "r.html").as_uri())
        if options:
            expect(page.locator(".lede")).to_contain_text(MARKUP)
        else:
            check_report(page, owner.get("/metrics").json())


def test_the_report_tells_of_borrowing_and_of_a_baseline_that_wins(page, model, tmp_path):
    report = copy.deepcopy(model.report)
    report["ranking"]["future"]["beaten_by"] = "most_liked"
    alone = {"auc_without": 0.612, "ndcg_without": None}
    report["borrowed"] = {"source": MARKUP, "linked_movies": 7} | alone
    (tmp_path / "r.html").write_text(report_html(view(report, "blend", curves=True)), "utf-8")
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator("main")).to_contain_text("most liked list beats Matinee")
    expect(page.locator("main")).to_contain_text(f"{MARKUP}, which has ratings of 7 linked")
    expect(page.get_by_label("With and without borrowing")).to_contain_text("0.612")
    trending = report["ranking"]["future"]["baselines"]["trending"]["ndcg"]
    expect(page.get_by_label("In the future")).to_contain_text(f"Trending{trending:.3f}")


def test_the_api_docs_work_offline(page, site):
    visit(page, site, "/docs")
    try_predict_in_the_docs(page)


def try_predict_in_the_docs(page):
    page.get_by_text("/predict", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.locator("textarea").fill(f'{{"user_id": 1, "movie_id": {ALIEN}}}')
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Alien (1979)")


@pytest.mark.parametrize("path", ["/", "/report"])
def test_nothing_overflows_a_phone(page, site, path):
    page.set_viewport_size({"width": 340, "height": 700})
    visit(page, site, path)
    expect(page.get_by_role("heading", level=2).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_behind_nginx_under_a_prefix(page, serve, home, tmp_path):
    port = free_port()
    server = serve(home, env={"MATINEE_ROOT_PATH": "/films"})
    config = NGINX.format(folder=tmp_path, port=port, upstream=server.connect().base_url)
    (tmp_path / "nginx.conf").write_text(config)
    nginx = subprocess.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"])
    try:
        wait_for((tmp_path / "pid").exists)
        proxied = httpx2.Client(base_url=f"http://127.0.0.1:{port}/films")
        key = {"Authorization": f"Bearer {api_key(Settings(home=home))}"}
        assert proxied.post("users", json={"user_id": "ada"}).status_code == 401
        assert proxied.post("users", json={"user_id": "ada"}, headers=key).status_code == 201
        assert proxied.get("users/ada").status_code == 401

        page.goto(f"http://127.0.0.1:{port}/films")
        search_and_rate(page, "alien", "Alien", 5)
        expect(page.locator("#picks li").first).to_contain_text("Because you rated Alien")
        page.get_by_role("link", name="Report").click()
        check_report(page, proxied.get("metrics").json())
        page.get_by_role("link", name="API").click()
        try_predict_in_the_docs(page)
    finally:
        page.close()
        nginx.terminate()
        nginx.wait()
