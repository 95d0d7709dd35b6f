"""What both ends agree on: models, errors, limits, addresses and text rules. No I/O."""
