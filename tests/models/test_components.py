"""Components can come, go and change without touching a saved model."""

import dis
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import ml
from ml.algorithms.components import COMPONENTS
from tests.helpers import ALIEN, MATRIX, STAR_WARS

HISTORY = {STAR_WARS: 5, ALIEN: 2}


def answers(model):
    picks = model.recommend(HISTORY)
    return picks, [model.explain(HISTORY, MATRIX, name) for name in model.classifiers]


def test_every_setting_is_saved_and_a_changed_default_never_reaches_a_saved_model(
    model, tmp_path, monkeypatch
):
    model.save(tmp_path / "model")
    saved = json.loads((tmp_path / "model" / "manifest.json").read_text())["model"]
    for kind in COMPONENTS:
        assert saved["components"][kind.name]["settings"].keys() == vars(kind.defaults).keys()
        doubled = {k: 2 * v for k, v in vars(kind.defaults).items() if isinstance(v, int | float)}
        monkeypatch.setattr(kind, "defaults", replace(kind.defaults, **doubled))
    assert answers(ml.load_model(tmp_path / "model")) == answers(model)


def test_weights_are_bound_to_features_by_name(model):
    blend = model.stackers["blend"]
    backwards = replace(
        blend,
        features=blend.features[::-1],
        weights=blend.weights[:, ::-1].copy(),
        feature_range=blend.feature_range[:, ::-1].copy(),
    )
    reordered = replace(model, stackers={"blend": backwards})
    assert reordered.predict(HISTORY, MATRIX) == pytest.approx(model.predict(HISTORY, MATRIX))


def test_no_compiled_loop_reads_what_its_cache_could_keep_stale(model):
    """Numba notices a change to a loop's own file alone, and freezes the globals that it reads."""
    modules = [module for name, module in sys.modules.items() if name.startswith("ml.")]
    loops = {v.py_func for m in modules for v in vars(m).values() if isinstance(v, Dispatcher)}
    assert len(loops) > 10
    for loop in loops:
        steps = (step for step in dis.get_instructions(loop) if step.opname == "LOAD_GLOBAL")
        for used in (loop.__globals__.get(step.argval) for step in steps):
            assert not isinstance(used, int | float | tuple | np.ndarray), loop
            assert not isinstance(used, Dispatcher) or used.__module__ == loop.__module__, loop
