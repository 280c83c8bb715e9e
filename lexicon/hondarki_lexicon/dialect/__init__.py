"""Generation of western Basque from standard Basque, and the inverse analysis."""
