"""What the server accepts. Together, these bound its memory and its open files."""

MAX_BODY_BYTES = 2**20
MAX_BATCH_TEXTS = 256
BODY_SECONDS = 30

MAX_FILE_BYTES = 32 * 2**20
MAX_FILE_TEXT_BYTES = MAX_BODY_BYTES  # in UTF-8, which follows the number of tokens
MAX_FILE_RECORDS = 1_000
UPLOAD_SECONDS = 120
READING_SECONDS = 120
# So many files up to this size, and as many larger ones, may be arriving or waiting to be read.
SMALL_FILE_BYTES = 2**20
MAX_UNREAD_FILES = 16

# Requests are short, medium or long, by these numbers of characters.
SIZE_CHARS = (4_000, 40_000)
MAX_QUEUED_REQUESTS = 128  # of each size
MAX_STARTED_REQUESTS = (32, 4, 1)  # of each size, since tokens weigh more than their text

# Larger bodies, and the texts of files, share one allowance until they are answered.
SMALL_BODY_BYTES = 32 * 2**10
LARGE_BODIES_BYTES = 8 * 2**20

MAX_CONNECTIONS = 1024
IDLE_SECONDS = 10
