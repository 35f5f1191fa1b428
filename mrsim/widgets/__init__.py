"""The failure lab, in ipywidgets."""
