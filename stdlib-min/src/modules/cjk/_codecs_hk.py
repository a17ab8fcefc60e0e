"""The codecs of Hong Kong, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder("big5hkscs")
