"""Text-only components: phones, rules, morphology, dialect variation, n-grams and dictionary formats."""
