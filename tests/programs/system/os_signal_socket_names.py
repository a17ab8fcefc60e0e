import os
import select
import shutil
import signal
import socket

wanted = {
    os: "sched_getaffinity getloadavg lockf readv writev pread pwrite waitid wait4 getxattr statvfs sendfile"
        " posix_spawn nice getpriority openpty getgroups SEEK_HOLE",
    shutil: "disk_usage",
    signal: "pthread_sigmask pthread_kill sigwait sigpending sigtimedwait strsignal",
    socket: "send_fds recv_fds if_nameindex CMSG_LEN getservbyname",
    socket.socket: "sendmsg recvmsg",
    select: "epoll",
}
for owner, names in wanted.items():
    print(owner.__name__, "lacks", [n for n in names.split() if not hasattr(owner, n)])
