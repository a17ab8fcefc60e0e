"""Stands in `sys.modules` until `importlib._bootstrap` has started and taken its place."""

__import__("_minipy.importing")
