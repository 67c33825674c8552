"""Which differences between two observations are changes. The rules are pure functions, and `noticing` applies them."""
