import hashlib
import hmac
import io

from support.outcomes import show

for name in sorted(hashlib.algorithms_guaranteed | {"sha512_224", "sha512_256", "ripemd160", "sm3"}):
    whole = hashlib.new(name, b"ab" * 100)
    parts = hashlib.new(name, b"ab" * 40)
    fork = parts.copy()
    parts.update(memoryview(b"ab" * 60))
    length = (9,) if name.startswith("shake") else ()
    print(whole.name, whole.digest_size, whole.block_size, whole.hexdigest(*length)[:24])
    assert whole.digest(*length) == parts.digest(*length) != fork.digest(*length)

print(hashlib.new("SHA-256").name, hashlib.file_digest(io.BytesIO(b"file"), "md5").hexdigest())
print(hashlib.blake2b(b"x", digest_size=12, key=b"k", salt=b"s", person=b"p").hexdigest())
print(hashlib.blake2s(b"x", fanout=2, depth=2, leaf_size=9, node_offset=3, inner_size=8, last_node=True).hexdigest())
print(hashlib.blake2b.SALT_SIZE, hashlib.blake2s.MAX_KEY_SIZE)
show("text", hashlib.sha256, "text")
show("unknown", hashlib.new, "sha9")
show("long key", hashlib.blake2s, key=bytes(33))

for digest in "md5", hashlib.sha1, "sha3_256", hashlib.blake2b:
    code = hmac.new(b"k" * 200, b"mess", digest)
    code.update(b"age")
    print(code.name, code.hexdigest()[:24], code.digest() == hmac.digest(b"k" * 200, b"message", digest))
print(hmac.compare_digest("a", "a"), hmac.compare_digest(b"a", b"b"))

print(hashlib.pbkdf2_hmac("sha256", b"password", b"salt", 20, 40).hex())
print(hashlib.scrypt(b"password", salt=b"salt", n=8, r=2, p=2, dklen=20).hex())
show("no rounds", hashlib.pbkdf2_hmac, "sha1", b"", b"", 0)
show("cost", hashlib.scrypt, b"", salt=b"", n=3, r=1, p=1)
try:
    hashlib.scrypt(b"", salt=b"", n=2**40, r=8, p=1)
except ValueError:
    print("too much memory")
