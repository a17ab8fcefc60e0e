"""The codecs of traditional Chinese, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder("big5 cp950")
