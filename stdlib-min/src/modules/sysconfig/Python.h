/* Whatever builds a C extension finds this, and not the headers of another Python. */
#error "minipy cannot load C extensions"
