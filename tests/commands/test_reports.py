"""What a report says in the terminal."""

import copy
import re
import shutil

import pytest

from app.cli.report import print_summary
from tests.helpers import write_site
from tests.released import RELEASES


def test_auc_leads_and_the_future_stands_beside_its_baselines(matinee, home, model):
    text = matinee("evaluate", home=home).out
    assert re.search(r"On the held-out ratings\n +auc ", text)
    future = model.report["ranking"]["future"]
    table = text[text.index("in the future") :].split("\n\n")[0]
    for name, figures in ({"matinee": future} | future["baselines"]).items():
        assert re.search(rf"{name} +{figures['ndcg']:.3f}", table)
    listed = matinee("models", "list", home=home).out
    assert re.search(rf"{model.version} +{model.report['models']['blend']['auc']:.3f}", listed)


@pytest.mark.parametrize("winner", ["trending", None])
def test_a_baseline_that_wins_is_named(model, winner, capsys):
    report = copy.deepcopy(model.report)
    report["ranking"]["future"]["beaten_by"] = winner
    print_summary(report)
    assert ("trending list beats Matinee" in capsys.readouterr().out) == bool(winner)


def test_plays_alone_give_only_the_figures_of_lists(matinee, sample, tmp_path):
    files = write_site(tmp_path / "site", sample, range(1, 60), kind="watch")
    matinee("import", files, home=tmp_path)
    for command in (["train"], ["evaluate"], ["models", "list"]):
        text = matinee(*command, home=tmp_path).out
        assert "ndcg" in text
        assert "events" in text
        assert not re.search("auc|accuracy|disliked|like.above|A like is|Bayes", text)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_model_still_shows(matinee, release, tmp_path):
    shutil.unpack_archive(release / "home.zip", tmp_path)
    auc = re.search(r"blend +(0\.\d+)", matinee("evaluate", home=tmp_path).out)[1]
    assert re.search(rf"{auc} .* active", matinee("models", "list", home=tmp_path).out)
