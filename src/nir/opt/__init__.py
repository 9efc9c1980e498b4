"""The Python side of the optimiser: its algebraic rules."""
