"""Renders result records."""
