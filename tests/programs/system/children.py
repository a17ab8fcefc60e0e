# Starting programs: what the child gets, and how its failures come back.
import os
import signal
import subprocess
import tempfile


def show(label, call, *args, **keywords):
    try:
        print(label, "->", repr(call(*args, **keywords)))
    except Exception as error:
        print(label, "raises", type(error).__name__, error)

def shell(command, **options):
    return subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True, **options).stdout

show("missing program", subprocess.run, ["/missing/program"])
show("missing folder", subprocess.run, ["/bin/sh"], cwd="/missing/folder")
show("not a program", subprocess.run, ["/dev/null"])
show("zero in an argument", subprocess.run, ["/bin/sh", "a\0"])
show("options", shell, "pwd; umask; echo $NAME", cwd="/", umask=0o27, env={"NAME": "value"})
show("preexec_fn", shell, "umask", preexec_fn=lambda: os.umask(0o77))
show("variable from preexec_fn", shell, "echo $NAME", preexec_fn=lambda: os.putenv("NAME", "late"))
show("failing preexec_fn", shell, "true", preexec_fn=lambda: 1 / 0)

reader, writer = os.pipe()
os.set_inheritable(writer, True)
is_open = f"test -e /proc/self/fd/{writer} && echo open"
show("closed by default", shell, is_open)
show("passed", shell, is_open, pass_fds=[writer])
show("inherited", shell, is_open, close_fds=False)

for restores in (True, False):
    print(subprocess.run(["/bin/sh", "-c", "kill -PIPE $$"], restore_signals=restores).returncode)
with subprocess.Popen(["/bin/sh", "-c", "read line"], stdin=subprocess.PIPE, start_new_session=True) as child:
    print("leads a session:", os.getsid(child.pid) == child.pid)
print("mask kept:", signal.pthread_sigmask(signal.SIG_BLOCK, []))

with tempfile.NamedTemporaryFile() as file:
    actions = [(os.POSIX_SPAWN_OPEN, 1, file.name, os.O_WRONLY, 0)]
    pid = os.posix_spawnp("sh", ["sh", "-c", "echo spawned; exit 3"], None, file_actions=actions)
    print(os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT).si_status)
    print(os.waitstatus_to_exitcode(os.wait4(pid, 0)[1]), file.read())
show("bad action", os.posix_spawn, "/bin/sh", ["sh"], {}, file_actions=[(os.POSIX_SPAWN_CLOSE,)])
show("no arguments", os.execv, "/bin/sh", [])
show("no child", os.wait)

order = []
for name in "ab":
    os.register_at_fork(before=lambda name=name: order.append("before " + name), after_in_parent=lambda name=name: order.append("after " + name))
if (pid := os.fork()) == 0:
    os._exit(len(order))
print(order, os.WEXITSTATUS(os.waitpid(pid, 0)[1]))
