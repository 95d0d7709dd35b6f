"""What is kept on this user's machine: paths, settings, credentials and each session's state."""
