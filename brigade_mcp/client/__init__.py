"""The relay's HTTP client."""
