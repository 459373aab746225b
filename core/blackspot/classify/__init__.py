"""Classifiers, compared on the same folds with nothing leaked from the records that they are tested on."""
