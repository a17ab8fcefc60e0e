import os
import signal
import time

# os.system ignores SIGINT while it waits, as system(3) does.
try:
    print("status", os.system("kill -INT $PPID; sleep 0.05"))
except KeyboardInterrupt:
    print("KeyboardInterrupt")
# The time that a handler takes counts towards a sleep.
signal.signal(signal.SIGALRM, lambda *args: time.sleep(0.25))
def is_on_time():
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    start = time.monotonic()
    time.sleep(0.3)
    return time.monotonic() - start < 0.45
# A busy machine may make any one try late, but a sleep that starts over is late every time.
print("on time:", any(is_on_time() for _ in range(20)))
