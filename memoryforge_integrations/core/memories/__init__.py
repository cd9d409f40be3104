"""Checking and writing memories and their links."""
