"""What the settings for reading a file may be. They stand apart so that settings need no pandas."""

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
CHOICES = {
    "separator": tuple(SEPARATORS),
    "decimal": ("point", "comma"),
    "dates": ("day-first", "month-first"),
    "quotes": ("paired", "plain"),
}
# The encodings that are offered by name. Any other that Python knows may be given too.
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "mac-roman": "Western, old Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
