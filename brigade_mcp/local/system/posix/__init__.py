"""What only Linux and macOS run. The modules one folder up import these."""
