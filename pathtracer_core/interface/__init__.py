"""The functions of the Python interface. They only call what the pages call."""
