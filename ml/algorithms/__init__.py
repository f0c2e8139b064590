"""The components, and the two layers that read their signals: the stacker and the ranker."""
