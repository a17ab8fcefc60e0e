"""Each theme adds forms to those of the grammar, and so makes some kind of fault likely."""

from . import changes, control, objects, values

THEMES = values.THEMES | control.THEMES | objects.THEMES | changes.THEMES
