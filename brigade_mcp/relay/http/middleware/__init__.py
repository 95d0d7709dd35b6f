"""ASGI middleware, with one concern in each. `app.py` gives their order."""
