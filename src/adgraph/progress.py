"""Progress lines for long work. Jobs share a terminal, so these are lines and not bars."""

import logging
import time

_SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, name: str, unit: str, total: int) -> None:
        self.name, self.total, self.unit = name, total, unit
        self.done = 0
        self.start = self.last_line = time.monotonic()

    def advance(self, finished: int) -> None:
        self.done += finished
        now = time.monotonic()
        if now - self.last_line >= _SECONDS_BETWEEN_LINES and 0 < self.done < self.total:
            self.last_line = now
            left = duration((now - self.start) * (self.total / self.done - 1))
            line = f"{self.name}: {self.done:,} of {self.total:,} {self.unit}, about {left} left"
            logging.getLogger("adgraph").info(line)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
