"""The codecs of simplified Chinese, for `encodings`."""

from _minipy.cjk_codec import finder

getcodec = finder("gb2312 gbk gb18030 hz")
