"""The encoding of a study's text files."""

from collections.abc import Iterable
from pathlib import PurePath

from retest.data.file import DataFile

TEXT = (".csv", ".tsv", ".txt", ".dat")

# A file that opens with one of these states its own encoding.
_BYTE_ORDER_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}
# The library gives the web's names, by which Python knows a narrower encoding or none.
_CODECS = {"EUC-KR": "cp949", "Shift_JIS": "cp932", "GBK": "gb18030", "windows-874": "cp874"}


def own_encoding(file: DataFile) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if file.content.startswith(mark)), None)


def shared_encoding(files: Iterable[DataFile]) -> str:
    """One guess for all the files, so that the same bytes are the same answer in each."""
    from rs_chardet import detect_rs_enc_name

    name: str = detect_rs_enc_name(b"".join(f.content for f in files if is_text(f) and not own_encoding(f)))
    return _CODECS.get(name, name.lower())


def is_text(file: DataFile) -> bool:
    return PurePath(file.name).suffix.lower() in TEXT
