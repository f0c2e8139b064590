"""What /report explains, and what /docs sends, in Chromium."""

import pytest
from playwright.sync_api import expect

import ml
from app.access import api_key
from app.settings import Settings
from app.store.runs import RunLog
from app.web.standalone import report_html
from ml.recommender.report import view
from tests.helpers import MATRIX


def test_cards_name_their_model_and_terms_are_explained_where_they_stand(page, model):
    page.set_content(report_html(view(model.report, "blend", curves=True)))
    expect(page.locator(".headline .model")).to_have_text(
        ["Blend", "Matinee's ranker", "Blend", "Blend"]
    )
    for heading, terms in {
        "Both models": {"Blend", "Naive Bayes", "F1", "Log loss", "Calibration error"},
        "Top 10": {"NDCG", "Disliked share", "Trending"},
        "Honest odds": {"Thumbs", "Stars", "Epoch", "Log loss"},
        "The blend, more closely": {"Taste factors", "Neighbouring movies", "Recent ratings"},
    }.items():
        section = page.locator("section", has=page.get_by_role("heading", name=heading))
        assert terms <= set(section.locator("dt").all_text_contents())


def test_the_single_movie_roc_curves_run_from_corner_to_corner(page, sample):
    report = ml.single_movie(sample, MATRIX)
    # As with real ratings, where the textbook's model is often certain.
    report["models"]["naive_bayes"]["curves"]["roc"][-1]["true_positive_rate"] = 0.4
    page.set_content(report_html(report))
    expect(page.locator(".headline .model")).to_have_text(["Naive Bayes"] * 3)
    lines = page.get_by_label("ROC curves").locator("polyline").all()
    blend, textbook, _, diagonal = (line.get_attribute("points").split() for line in lines)
    assert [blend[-1], blend[0]] == [textbook[-1], textbook[0]] == diagonal


def test_live_quality_shows_only_with_the_key(page, site):
    like = {"user_id": "ann", "movie_id": MATRIX, "kind": "like"}
    site.post("/events", json={"events": [like]}).raise_for_status()
    page.goto(f"{site.base_url}/report")
    expect(page.get_by_role("heading", name="Top 10")).to_be_visible()
    expect(page.get_by_role("heading", name="Live")).to_have_count(0)
    page.goto(f"{site.base_url}/report#key={site.headers['Authorization'].split()[1]}")
    expect(page.get_by_label("By model")).to_contain_text("(active)")


def test_the_owners_report_tells_of_a_failed_training(page, serve, home):
    RunLog(home / "models").note(outcome="failed", detail="It ran out of memory.", failures=1)
    page.goto(f"{serve(home).connect().base_url}/report#key={api_key(Settings(home=home))}")
    expect(page.get_by_text("The last training failed. It ran out of memory.")).to_be_visible()


@pytest.mark.slow
def test_given_the_key_every_route_of_a_private_home_can_be_executed(page, serve, home):
    server = serve(home, env={"MATINEE_PUBLIC": "false"})
    page.goto(f"{server.connect().base_url}/docs")
    expect(page.locator(".info")).to_contain_text("name no movie yet")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(api_key(Settings(home=home)))
    page.keyboard.press("Enter")
    expect(page.locator(".info")).not_to_contain_text("name no movie yet")
    routes = page.locator(".opblock")
    expect(routes.first).to_be_visible()
    for route in routes.all():
        route.locator(".opblock-summary-control").click()
        route.get_by_role("button", name="Try it out").click()
        with page.expect_response("**") as answer:
            route.get_by_role("button", name="Execute").click()
        assert answer.value.ok, (answer.value.url, answer.value.text())
        route.locator(".opblock-summary-control").click()
