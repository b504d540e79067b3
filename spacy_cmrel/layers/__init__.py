"""The networks, in plain torch. Positions are token indices in a window; ends are exclusive."""
