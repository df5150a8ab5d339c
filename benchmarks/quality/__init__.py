"""Clustering quality, beside the peers."""
