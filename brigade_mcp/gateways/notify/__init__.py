"""Telling a person who is away that mail waits for them."""
