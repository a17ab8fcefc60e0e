"""The codecs of Japanese, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder(
    "shift_jis cp932 euc_jp shift_jis_2004 euc_jis_2004 shift_jisx0213 euc_jisx0213"
)
