# The collector closes the files and sockets that only a dead cycle holds.
import gc
import os
import socket
import warnings

warnings.simplefilter("ignore", ResourceWarning)
reader, writer = os.pipe()
ours, theirs = socket.socketpair()
cycle = [open(writer, "w"), theirs]
cycle.append(cycle)
del cycle, theirs
gc.collect()
print(os.read(reader, 1), ours.recv(1))
ours.close()
