"""Bytes in, typed tables out."""
