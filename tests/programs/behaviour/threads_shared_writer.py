# Each write() to a buffered writer stays in one piece, and close() waits for a write in progress.
import os
import threading
import time

r, w = os.pipe()
writer = open(w, "wb")
threads = [threading.Thread(target=writer.write, args=(letter * 400_000,)) for letter in (b"a", b"b")]
for thread in threads:
    thread.start()
    time.sleep(0.05)
def finish():
    for thread in threads:
        thread.join()
    writer.close()
threading.Thread(target=finish).start()
data = b""
while part := os.read(r, 16384):
    data += part
    time.sleep(0.001)
print(len(data), "runs:", min(3, 1 + data.count(b"ab") + data.count(b"ba")))
