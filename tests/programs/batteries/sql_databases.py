import gc
import os
import sqlite3
import tempfile
import threading
from contextlib import closing

from support.outcomes import show

db = sqlite3.connect(":memory:")
db.execute("create table t(id integer primary key, name text unique, weight real, data blob)")
cursor = db.executemany("insert into t values(?, ?, ?, ?)", [(n, f"é{n}", n / 2, bytes(n)) for n in range(1, 5)])
print(cursor.rowcount, db.in_transaction, db.total_changes)
db.commit()
print(db.execute("select * from t where id > :least", {"least": 2}).fetchall())
print(db.execute("select ?, ?, ?, ?, sqrt(4)", (None, 2**63 - 1, "a\0b", bytearray(b""))).fetchone())
show("too large", db.execute, "select ?", [2**63])
show("unsupported", db.execute, "select ?", [[]])
show("count", db.execute, "select ?", ())
show("two statements", db.execute, "select 1; select 2")
show("syntax", db.execute, "selec")

try:
    with db:
        db.execute("delete from t where id = 1")
        db.execute("insert into t(name) values('é2')")
except sqlite3.IntegrityError as error:
    print(error, error.sqlite_errorname, db.execute("select count(*) from t").fetchone())

db.row_factory = sqlite3.Row
row = db.execute("select id, name as Label from t").fetchone()
print(row.keys(), row["label"], row[-1], dict(row))
db.row_factory = None


class Product:
    value = 1

    def step(self, factor):
        self.value *= factor

    def finalize(self):
        return self.value


db.create_function("twice", 1, lambda value: value * 2)
db.create_function("fail", 0, lambda: 1 / 0)
db.create_aggregate("product", 1, Product)
db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
gc.collect()
print(db.execute("select twice(name) from t order by name collate backwards").fetchall())
print(db.execute("select product(id) from t").fetchone())
show("failing function", db.execute, "select fail()")
db.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_DELETE else sqlite3.SQLITE_OK)
show("denied", db.execute, "delete from t")
db.set_authorizer(None)

with db.blobopen("t", "data", 4) as blob:
    blob[1:3] = b"ab"
    print(blob.read(), len(blob))
    show("past the end", blob.write, b"x")


def use_elsewhere():
    try:
        db.execute("select 1")
    except sqlite3.ProgrammingError:
        print("refused in another thread")


thread = threading.Thread(target=use_elsewhere)
thread.start()
thread.join()

sqlite3.register_adapter(complex, str)
sqlite3.register_converter("complex", lambda data: complex(data.decode()))
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "copy.db")
    with closing(sqlite3.connect(path)) as copy:
        db.backup(copy)
        copy.executescript("""drop table t; create table "it's"(z complex)""")
        copy.execute("""insert into "it's" values(?)""", [1 + 2j])
        copy.commit()
        copy.execute("""delete from "it's" """)
    with closing(sqlite3.connect(path, detect_types=sqlite3.PARSE_DECLTYPES)) as copy:
        print(copy.execute("""select z from "it's" """).fetchall(), list(copy.iterdump()))

rows = db.execute("select id from t")
db.close()
show("closed", rows.fetchone)
