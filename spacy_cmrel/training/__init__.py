"""Reading a corpus for training, the optimiser and its schedule, and a loop that can resume."""
