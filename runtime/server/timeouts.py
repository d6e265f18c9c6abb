"""`asyncio.timeout`, which Python 3.10 lacks. Catch `asyncio.TimeoutError` around it."""

import sys

if sys.version_info >= (3, 11):
    from asyncio import timeout
else:
    from async_timeout import timeout

__all__ = ["timeout"]
