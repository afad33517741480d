"""The terminal's way to the same jobs as the window's."""
