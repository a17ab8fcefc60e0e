"""The cold functions of `time`."""

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CLOCKS = {
    "time": "CLOCK_REALTIME",
    "monotonic": "CLOCK_MONOTONIC",
    "perf_counter": "CLOCK_MONOTONIC",
    "process_time": "CLOCK_PROCESS_CPUTIME_ID",
    "thread_time": "CLOCK_THREAD_CPUTIME_ID",
}


class Time:
    @staticmethod
    def asctime(*moment: Any) -> str:
        return time.strftime("%a %b %e %H:%M:%S %Y", *moment)

    @staticmethod
    def ctime(seconds: Any = None, /) -> str:
        return Time.asctime(time.localtime(seconds))

    @staticmethod
    def strptime(*args: Any) -> Any:
        return __import__("_strptime")._strptime_time(*args)

    @staticmethod
    def get_clock_info(name: str, /) -> Any:
        if name not in _CLOCKS:
            raise ValueError("unknown clock")
        return __import__("types").SimpleNamespace(
            adjustable=name == "time",
            implementation=f"clock_gettime({_CLOCKS[name]})",
            monotonic=name != "time",
            resolution=time.clock_getres(getattr(time, _CLOCKS[name])),
        )
