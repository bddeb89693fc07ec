"""What a reader sees of a report.

SharePoint writes its own properties into each Office and HTML file that is synced to it. That is no edit.
"""

import re
from collections.abc import Iterator
from io import BytesIO

from retest.history.fingerprint import sha256

_PACKAGING = re.compile(r"(customXml|docProps|docMetadata|\[trash\])/.*|\[Content_Types\]\.xml|.*(\.rels|/)")
_TYPED_PROPERTIES = ("title", "subject", "creator", "keywords", "description", "category")
_ADDED_TO_HTML = re.compile(
    rb'\A\xef\xbb\xbf|<%@.*?%>|xmlns:(?:mso|msdt)="[^"]*"|<!--\[if gte mso 9\]>.*?<!\[endif\]-->|\s',
    re.DOTALL,
)


def contents_checksum(name: str, content: bytes) -> str | None:
    """None if the file is no report, or is damaged."""
    if name.endswith(".html"):
        head, _, body = content.partition(b"</head>")
        return sha256(_ADDED_TO_HTML.sub(b"", head) + body) if body else None
    if name.endswith((".xlsx", ".docx")):
        try:
            return sha256(repr(sorted(_office_parts(content))).encode())
        except Exception:  # A damaged archive fails in zipfile, zlib or the XML parser, in a dozen ways.
            return None
    return None


def _office_parts(content: bytes) -> Iterator[tuple[str, str]]:
    from xml.etree import ElementTree
    from zipfile import ZipFile

    with ZipFile(BytesIO(content)) as archive:
        for name in archive.namelist():
            if not _PACKAGING.fullmatch(name):
                yield name, sha256(archive.read(name))
        for element in ElementTree.fromstring(archive.read("docProps/core.xml")):
            if (name := element.tag.rpartition("}")[2]) in _TYPED_PROPERTIES and element.text:
                yield name, element.text
