"""The error numbers of Linux that the embedded library names."""

EPERM, ENOENT, EINTR, EBADF, EACCES, EEXIST, ENOTDIR, EISDIR, EINVAL, ELOOP = 1, 2, 4, 9, 13, 17, 20, 21, 22, 40
