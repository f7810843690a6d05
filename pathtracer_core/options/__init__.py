"""The settings as keyword options of the public functions: their types, signatures and docstrings."""
