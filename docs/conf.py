"""Sphinx configuration for the manual."""

project = "spinir"
html_show_copyright = False
highlight_language = "none"
