"""The team's server: HTTP app > services > store."""
