"""One tree layout and its writers. Everything here is a function on arrays."""
