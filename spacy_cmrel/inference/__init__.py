"""Loading pipelines, prediction, and the resumable extraction job."""
