"""Carries mail from the relay to one session's model."""
