"""cortexctl: a module for each group of commands."""
