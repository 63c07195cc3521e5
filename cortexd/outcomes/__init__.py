"""How each task ended, and what came of each thing that Cortex showed."""
