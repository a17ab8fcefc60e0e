"""Starts the child of `subprocess.Popen`."""

import posix

import _posix

from _minipy.arguments import path_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _redirect(streams: list[int]) -> None:
    # A source that is itself 0, 1 or 2 could be overwritten before its turn.
    sources = [
        _posix._fcntl(fd, _posix._CONTROLS["F_DUPFD_CLOEXEC"], 3) if 0 <= fd < 3 else fd
        for fd in streams
    ]
    for target, source in enumerate(sources):
        if source != -1:
            posix.dup2(source, target)


def _execute(candidates: Any, args: Any, env: Any) -> None:
    env = (
        [name + b"=" + value for name, value in _posix._create_environ().items()]
        if env is None
        else env
    )
    failures = []
    for path in candidates:
        try:
            _posix._execve(path, list(args), list(env))
        except OSError as failure:
            failures.append(failure)
    raise next(
        (
            failure
            for failure in failures
            if not isinstance(failure, (FileNotFoundError, NotADirectoryError))
        ),
        failures[-1],
    )


def fork_exec(
    args: Any,
    candidates: Any,
    close_fds: bool,
    kept: Any,
    cwd: Any,
    env: Any,
    /,
    *options: Any,
) -> int:
    (
        stdin,
        _,
        _,
        stdout,
        _,
        stderr,
        _,
        report,
        restore_signals,
        new_session,
        group,
        gid,
        groups,
        uid,
        umask,
        prepare,
    ) = options
    if groups is not None:
        raise NotImplementedError("minipy does not support extra_groups")
    if any(b"\0" in path_bytes(text) for text in (*args, *candidates, *(env or ()))):
        raise ValueError("embedded null byte")
    if pid := int(_posix._fork() if prepare is None else posix.fork()):
        return pid
    stage = "noexec"
    try:
        for fd in kept:
            posix.set_inheritable(fd, fd != report)
        _redirect([stdin, stdout, stderr])
        if cwd is not None:
            stage = "noexec:chdir"
            _posix.chdir(cwd)
            stage = "noexec"
        steps: Any = (
            (umask >= 0, _posix.umask, umask),
            (restore_signals, _posix._signal, _posix._SIGNALS["SIGPIPE"], 0),
            (new_session, _posix.setsid),
            (group >= 0, _posix.setpgid, 0, group),
            (gid is not None, _posix.setregid, gid, gid),
            (uid is not None, _posix.setreuid, uid, uid),
            (prepare is not None, prepare),
        )
        for is_wanted, step, *arguments in steps:
            if is_wanted:
                step(*arguments)
        if close_fds:
            for low, high in zip((2, *kept), (*kept, 2**31)):
                posix.closerange(max(low + 1, 3), high)
        stage = ""
        _execute(candidates, args, env)
    except OSError as failure:
        _posix.write(report, f"OSError:{failure.errno:x}:{stage}".encode())
    except BaseException:
        _posix.write(report, b"SubprocessError:0:Exception occurred in preexec_fn.")
    finally:
        _posix._exit(255)
    return 0
