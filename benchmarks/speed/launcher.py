"""Run the command in the arguments, and print its seconds and its peak memory in MiB.

A process starts with the peak of the one that made it. So the benchmark, which holds gigabytes,
starts this small one, and this one starts the command.
"""

import os
import sys
import time


def mebibytes(max_rss: int) -> float:
    return max_rss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{time.perf_counter() - start} {mebibytes(usage.ru_maxrss)}")
    sys.exit(os.waitstatus_to_exitcode(status))
