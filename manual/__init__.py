"""The generated parts of the manual's site: `make docs`."""
