"""Decides whether two texts say the same, or one replaces the other. A model judges, and rules can veto."""
