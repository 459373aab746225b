"""Classifiers for tables of categories, one a module, under the estimator contract of scikit-learn."""
