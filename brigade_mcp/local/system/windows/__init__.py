"""What only Windows runs. The modules one folder up import these.

Each starts by asserting the platform, which makes mypy skip it on the others.
"""
