"""The Thinc model, its encoders and its optimizer."""
