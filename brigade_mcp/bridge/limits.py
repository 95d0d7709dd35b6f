"""The bridge's limits and defaults."""

DEFAULT_FOLDER = "/tmp/skill-evolution-bridge"
MAX_REQUEST_BYTES = 8 * 1024 * 1024
LIFETIME_SECONDS = 600  # fixed by the protocol: a client has given up by then

LEASE_SECONDS = 300
TICKET_SECONDS = (
    60  # the lease until an agent is started, when the monitor has nothing to type but an id
)
SETTLE_SECONDS = 2  # an unreadable file any younger may still be being written
MAX_AGENTS = 8
MAX_BATCH_CHARACTERS = 20_000  # of requests handed over whole; a larger one comes alone
