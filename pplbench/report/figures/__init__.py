"""Figures, as Vega-Lite specifications. Names from a record appear only as data, never in an expression."""
