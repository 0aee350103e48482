"""Files and frames as each release wrote them, and the program that records them."""
