"""Turning a model into poems."""
