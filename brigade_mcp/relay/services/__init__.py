"""The relay's rules. Each is a plain function of one transaction, for either database."""
