"""Decides whether two texts say the same, or one replaces the other: a model, bound by a few vetoes."""
