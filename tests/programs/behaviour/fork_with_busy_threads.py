# Children start even when other threads are taking turns at the moment of the fork.
import os
import signal
import sys
import threading
import time
import warnings

warnings.simplefilter("ignore")
sys.setswitchinterval(1e-5)
done = False
def work():
    while not done:
        time.sleep(0)
threads = [threading.Thread(target=work) for _ in range(16)]
for thread in threads:
    thread.start()
stuck, end = 0, time.monotonic() + 0.6
while not stuck and time.monotonic() < end:
    if (pid := os.fork()) == 0:
        os._exit(0)
    patience = time.monotonic() + 20
    while not os.waitpid(pid, os.WNOHANG)[0]:
        if time.monotonic() > patience:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            stuck += 1
            break
        time.sleep(0.0002)
done = True
print("stuck children:", stuck)
