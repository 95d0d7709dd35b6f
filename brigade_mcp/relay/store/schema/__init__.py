"""The migrations' scripts, one to a module. `migrations.py` lists them in order."""
