"""Decides whether two texts say the same: guards first, then a model."""
