"""Gradient-boosted trees of four libraries, as baselines that take tables and stop early by themselves."""

from paratope.algorithms.boosting.libraries import CatBoost, GradientBoosting, LightGBM, XGBoost

__all__ = ["CatBoost", "GradientBoosting", "LightGBM", "XGBoost"]
