"""Runs a cell through the stages. It knows no pytest."""
