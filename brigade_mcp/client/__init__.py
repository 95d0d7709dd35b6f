"""The relay's HTTP client, and the public `Team` that is built on it."""
