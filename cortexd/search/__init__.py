"""Keywords, vectors, and the ranking that joins them."""
