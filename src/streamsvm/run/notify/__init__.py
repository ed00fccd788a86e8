"""``--notify``: the `announcer` decides what to say, and the `outbox` sees that it arrives."""
