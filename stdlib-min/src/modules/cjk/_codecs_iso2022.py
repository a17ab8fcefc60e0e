"""The codecs of ISO 2022, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder(
    "iso2022_kr iso2022_jp iso2022_jp_1 iso2022_jp_2 iso2022_jp_2004 "
    "iso2022_jp_3 iso2022_jp_ext"
)
