import codecs
import io
import zlib

from support.outcomes import show

TABLES = "gb2312 gbk gb18030 big5 cp950 big5hkscs euc_kr cp949 johab shift_jis cp932 shift_jis_2004 shift_jisx0213 euc_jp euc_jis_2004 euc_jisx0213"
SHIFTED = "hz iso2022_kr iso2022_jp iso2022_jp_1 iso2022_jp_2 iso2022_jp_2004 iso2022_jp_3 iso2022_jp_ext"
TEXT = "~\\¥中文か\u309aか한똠€①Ê\u0304ｱ\U00020089" + "".join(map(chr, range(0xA0, 0x10000, 499)))
NOISE = bytes(n * n * 31 // 7 % 256 for n in range(200))

for name in (TABLES + " " + SHIFTED).split():
    data = TEXT.encode(name, "replace")
    both = data.decode(name) + NOISE.decode(name, "replace")
    print(name, "\u4e2d".encode(name), len(data), zlib.crc32(data), zlib.crc32(both.encode()))
    pieces = [data[n : n + 1] for n in range(40)] + [data[40:]]
    assert "".join(codecs.iterdecode(pieces, name)) == data.decode(name)
    assert b"".join(codecs.iterencode([*TEXT[:20], TEXT[20:]], name, "replace")) == data

show("unmappable", "a한".encode, "shift_jis")
show("illegal", b"a\x81 ".decode, "gbk")
show("cut short", b"a\xa4".decode, "euc_jp")
show("escape", b"\x1b$)C".decode, "iso2022_jp")
print("日한本".encode("iso2022_jp", "xmlcharrefreplace"), ascii(b"\xff\xa4\xa2".decode("euc_jp", "surrogateescape")))

file = io.TextIOWrapper(io.BytesIO(), "iso2022_jp")
file.write("日本語\nです\n")
file.seek(0)
file.read(1)
place = file.tell()
rest = file.read()
file.seek(place)
print(ascii(rest), file.read() == rest)
print(ascii(codecs.getreader("big5")(io.BytesIO("一\n二".encode("big5"))).readlines()))
