"""What a node tells /diagnostics. All times are steady, so that no clock jump hides a fault."""

import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable

_RATE_WINDOW_S = 5.0
_LOG_PERIOD_S = 5.0
_RECENT_S = 2.0


class Health:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter(frames=0, dropped=0)
        self._finished_s: deque[float] = deque(maxlen=1000)
        self._durations_s: dict[str, deque[float]] = {}
        self._logged_s: dict[str, float] = {}
        self._fault, self._fault_s = "", 0.0
        self._progress_s = time.monotonic()

    def restart_watchdog(self) -> None:
        self._progress_s = time.monotonic()

    def finished(self, **durations_s: float) -> None:
        with self._lock:
            self._progress_s = time.monotonic()
            self._finished_s.append(self._progress_s)
            self._counts["frames"] += 1
            for name, duration_s in durations_s.items():
                self._durations_s.setdefault(name, deque(maxlen=100)).append(duration_s)

    def count(self, name: str = "dropped", number: int = 1) -> None:
        with self._lock:
            self._counts[name] += number

    def fault(self, reason: str, sentence: str) -> None:
        self.count(f"skipped.{reason}")
        self._fault, self._fault_s = sentence, time.monotonic()
        self.warn(reason, sentence)

    def warn(self, kind: str, sentence: str) -> None:
        """Throttled by kind; rclpy's own throttle would let one fault hide another."""
        now_s = time.monotonic()
        if now_s - self._logged_s.get(kind, -_LOG_PERIOD_S) >= _LOG_PERIOD_S:
            self._logged_s[kind] = now_s
            self._warn(sentence)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._progress_s

    @property
    def recent_fault(self) -> str:
        return self._fault if time.monotonic() - self._fault_s < _RECENT_S else ""

    def values(self) -> dict[str, object]:
        with self._lock:
            now_s = time.monotonic()
            times_s = [when_s for when_s in self._finished_s if now_s - when_s < _RATE_WINDOW_S]
            rate_hz = (len(times_s) - 1) / (times_s[-1] - times_s[0]) if len(times_s) > 1 else 0.0
            medians_ms = {
                f"{name}_ms": round(1000 * statistics.median(durations_s), 1)
                for name, durations_s in self._durations_s.items()
            }
            return {"rate_hz": round(rate_hz, 1), **medians_ms, **self._counts}
