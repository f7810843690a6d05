"""The Run: how it is made, stored and projected."""
