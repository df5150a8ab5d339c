"""Background work in which the latest request wins."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any

import proxcore

Job = Callable[[], Any]

_SLICE = 0.05  # seconds


class _Superseded(BaseException):
    """Unwinds a job whose result nobody wants any more."""


class Worker:
    """Runs jobs one at a time on a thread that lives only while there is work.

    A new job replaces the one waiting. It cancels the one running only if their keys differ, so
    that a step of the slider does not throw away a fit that the next job would have to repeat.
    `report(text, fraction, error)` is told of progress, and of the end of the work with no text.
    """

    def __init__(self, report: Callable[[str, float | None, Exception | None], None]) -> None:
        self._report = report
        self._changed = threading.Condition()
        self._waiting: Job | None = None
        self._latest_key: Hashable = None
        self._running_key: Hashable = None
        self._thread: threading.Thread | None = None
        self.error: Exception | None = None
        self._result: Any = None
        self._closed = False

    def submit(self, job: Job, key: Hashable) -> None:
        with self._changed:
            if self._closed:
                return
            self._waiting, self._latest_key = job, key
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="proxwidget", daemon=True)
                self._thread.start()

    def progress(self, text: str, fraction: float | None = None) -> None:
        """Report the running job's progress, or end the job if it has been superseded."""
        if self._closed or self._running_key != self._latest_key:
            raise _Superseded
        self._report(text, fraction, None)

    def wait(self, timeout: float | None = None) -> Any:
        """Block until no work is left; return the last job's result or raise its error."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with self._changed:
            # In slices, since some libraries (polars) keep Ctrl-C from ending a blocked wait.
            while not self._changed.wait_for(lambda: self._thread is None, _SLICE):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"the explorer is still working after {timeout} s")
            if self.error is not None:
                raise self.error
            return self._result

    def close(self) -> None:
        with self._changed:
            self._closed, self._waiting = True, None
            thread = self._thread
        if thread is not None:
            thread.join()
            self.error = RuntimeError("the explorer was closed before it had this result")

    def _work(self) -> None:
        while True:
            with self._changed:
                job, self._waiting = self._waiting, None
                self._running_key = self._latest_key
                if job is None:
                    self._thread = None
                    self._changed.notify_all()
                    return
            self.error = None
            try:
                with proxcore.monitor(self.progress):
                    self._result = job()
            except _Superseded:
                continue
            except Exception as error:
                self.error = error
            self._report("", None, self.error)
