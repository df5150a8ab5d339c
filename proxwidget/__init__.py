"""Linked notebook views of proximity curves."""
