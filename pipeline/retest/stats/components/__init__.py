"""Variance components by REML, for the ICC, generalizability and the linear mixed model. See `fit`."""
