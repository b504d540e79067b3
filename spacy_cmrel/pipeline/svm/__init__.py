"""A linear SVM over word features, which classifies pairs of known entities."""
