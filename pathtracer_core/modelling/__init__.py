"""From a phenotype table and its study design to the arrays of a model, which `stats` then fits."""
