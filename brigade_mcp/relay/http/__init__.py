"""The relay's HTTP face."""
