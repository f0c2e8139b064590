"""Variational Bayesian matrix factorisation, with implicit feedback and content as priors."""
