"""A run's journal: typed entries, their storage, and the views folded from them."""
