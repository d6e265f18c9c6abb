"""What the server accepts. Together, these bound its memory."""

MAX_BODY_BYTES = 2**20
MAX_BATCH_TEXTS = 256
MAX_CONNECTIONS = 1024
BODY_SECONDS = 30

# Requests up to each of these sizes, in characters, have a queue and a thread of their own.
LANE_CHARS = (4_000, 40_000, MAX_BODY_BYTES)
MAX_QUEUED_REQUESTS = 128  # in each lane

# Larger bodies share one allowance, from their first byte until they are answered.
SMALL_BODY_BYTES = 32 * 2**10
LARGE_BODIES_BYTES = 8 * 2**20
