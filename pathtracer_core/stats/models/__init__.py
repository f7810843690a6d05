"""Cox, linear and logistic models of an outcome, for many scores at once."""
