"""The classifiers that every model has. Reading this loads no numerical library."""

from typing import Final, Literal

ClassifierName = Literal["blend", "naive_bayes"]
BLEND: Final = "blend"  # Weighs every component's signals, and answers by default.
NAIVE_BAYES: Final = "naive_bayes"
