"""Scale, gaps, selection and quality of a matrix's values."""
