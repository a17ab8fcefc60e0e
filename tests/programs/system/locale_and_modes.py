import locale
import stat
import syslog


def show(action):
    try:
        print(ascii(action()))
    except (locale.Error, ValueError, TypeError, OverflowError) as error:
        print(type(error).__name__, error)


show(lambda: locale.setlocale(locale.LC_ALL, "C"))
show(lambda: sorted(locale.localeconv().items()))
show(lambda: [locale.nl_langinfo(item) for item in (locale.DAY_1, locale.ABMON_12, locale.D_FMT, locale.CODESET)])
show(lambda: locale.nl_langinfo(-5))
show(lambda: locale.setlocale(locale.LC_ALL, "no such place"))
show(lambda: locale.setlocale(locale.LC_ALL, "C\0"))
show(lambda: locale.setlocale(locale.LC_ALL, "C.UTF-8"))
show(lambda: (locale.getencoding(), locale.strcoll("a", "b") < 0, sorted("bAa", key=locale.strxfrm)))
show(lambda: locale.strxfrm("a\0"))
show(lambda: [format(1234567, "n"), format(-1234.5, "012n"), format(float("inf"), "06n")])

show(lambda: [stat.S_ISDIR(0o40755), stat.S_ISREG(0o40755), stat.S_IMODE(0o104755), stat.filemode(0o120777)])
show(lambda: stat.S_ISDIR(-1))
show(lambda: stat.S_IFMT("x"))

show(lambda: (syslog.LOG_MASK(syslog.LOG_ERR), syslog.LOG_UPTO(syslog.LOG_ERR)))
show(lambda: (syslog.setlogmask(3), syslog.setlogmask(0)))
show(lambda: syslog.syslog())
show(lambda: syslog.syslog("a\0"))
