"""Proximity curves for potential-based clustering."""
