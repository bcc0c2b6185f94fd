"""Many games at once, in processes or on servers. `sweeping.sweep` is the way in."""
