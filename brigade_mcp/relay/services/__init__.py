"""The relay's rules. Each is a plain function of one transaction, written once for every database."""
