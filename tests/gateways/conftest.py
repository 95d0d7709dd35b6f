from tests.relay.conftest import database, direct, store

__all__ = ["database", "direct", "store"]
