"""What surrounds the tabs: run controls, status line, menus, files and help."""
