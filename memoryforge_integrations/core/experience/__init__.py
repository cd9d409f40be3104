"""Outcomes, lessons and the guard."""
