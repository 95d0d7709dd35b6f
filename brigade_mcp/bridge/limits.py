"""The bridge's limits and defaults."""

DEFAULT_FOLDER = "/tmp/skill-evolution-bridge"
MAX_REQUEST_BYTES = 8 * 1024 * 1024

# The file protocol fixes this: a client has given up by then.
LIFETIME_SECONDS = 600
# This is how long a claim lasts where the monitoring model must carry the text itself.
LEASE_SECONDS = 300
# A ticket's claim is shorter, as the model has only an id to type before the agent starts.
TICKET_SECONDS = 60
# An unreadable file that is younger than this may still be being written.
SETTLE_SECONDS = 2

MAX_AGENTS = 8
# Requests that are handed over whole share this much of a result. A larger one comes alone.
MAX_BATCH_CHARACTERS = 20_000
# One result has at most this many `finished` lines, and as many `unreadable` files.
MAX_REPORT_LINES = 20
