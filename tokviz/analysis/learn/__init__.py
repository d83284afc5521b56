"""Calculations for the lessons of the Learn page."""
