"""The codecs of Korean, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder("euc_kr cp949 johab")
