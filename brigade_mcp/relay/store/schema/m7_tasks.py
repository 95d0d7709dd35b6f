"""Tasks."""

SCRIPT = "SELECT 1"
