"""The Monitor with its defaults beside its peers: alarms, ranking, blame, speed and memory.

Every method takes raw units, and scores each row before it may learn it. Only `warmup` follows a
benchmark's protocol. Accuracy needs the public sets; speed and memory also run without them.
"""
