"""The controls that collapse a table of pathways to one row a theme."""

from pages.components.controls import Switch, Text

BY_THEME = Switch("themes", "One row a theme")
#: The pathway whose theme is listed in full.
OPENED = Text("theme", "Theme")
