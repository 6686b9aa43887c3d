"""What the benchmarks share. It imports nothing heavy, so it adds nothing to their memory."""

import re
from pathlib import Path


def there_and_back(step: int, count: int) -> int:
    """Plays a few frames endlessly, with no jump in the machine's motion."""
    return count - 1 - abs(step % (2 * count - 2) - (count - 1))


def peak_bytes(pid: int | str = "self") -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
