"""The Slack gateway.

Whatever arrives is written to the state file before it is acknowledged, and is worked off from
there in steps that can be repeated:

    Slack's events (socket_mode, intake) -> incoming -> the relay (to_brigade)
    The relay's mail (from_brigade) -> outgoing -> Slack's channels (poster)

Slack names a message by its channel and its `ts`, which is the time when it was posted.
"""
