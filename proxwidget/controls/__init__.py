"""The buttons, sliders and lines of text around the views."""
