"""Reading curves: their shapes, the genes along them, their two arms, and samples picked from them."""
