"""The study design: what the phenotype's columns mean. It is resolved once, and every test reads it."""
