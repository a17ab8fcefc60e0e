import fcntl
import hashlib
import locale
import os
import shutil
import signal
import unicodedata


def show(name, call):
    try:
        call()
        print(name, "ok")
    except Exception as error:
        print(name, type(error).__name__)
show("setlocale('')", lambda: locale.setlocale(locale.LC_ALL, ""))
show("setlocale C.UTF-8", lambda: locale.setlocale(locale.LC_ALL, "C.UTF-8"))
show("pbkdf2", lambda: hashlib.pbkdf2_hmac("sha256", b"a", b"b", 1))
show("scrypt", lambda: hashlib.scrypt(b"a", salt=b"b", n=2, r=1, p=1))
show("disk_usage", lambda: shutil.disk_usage("."))
show("lockf", lambda: fcntl.lockf)
show("ioctl", lambda: fcntl.ioctl)
show("strsignal", lambda: signal.strsignal(2))
show("sysconf", lambda: os.sysconf("SC_PAGE_SIZE"))
show("numeric", lambda: unicodedata.numeric("\xbd"))
show("blake2b sizes", lambda: hashlib.blake2b.SALT_SIZE)
