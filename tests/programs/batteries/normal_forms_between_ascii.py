"""A mark combines with the ASCII letter before it, and what follows a run of marks is left alone."""

import unicodedata

for text in "e\u0301", "ae\u0323\u0302b\u0301c", "\u0301a", "<\u0338=", "ǆaﬁ\u1100\u1161x한", "é\ud800e\u0301", "a\u0302\u0323", "żółw 日本語", "½é", "\u212b":
    print([ascii(unicodedata.normalize(form, text)) for form in ("NFC", "NFD", "NFKC", "NFKD")])
