"""The text of a PDF that Chromium printed. It knows only what Chromium writes."""

import re
import zlib


def pdf_pages(pdf):
    """Each page's letters in the order of drawing."""
    objects = dict(re.findall(rb"(?s)(\d+) 0 obj\n(.*?)\nendobj", pdf))

    def stream(owner, key):
        number = re.search(key + rb" (\d+) 0 R", owner)[1]
        return zlib.decompressobj().decompress(objects[number].partition(b"stream\n")[2]).decode("latin-1")

    # A font is named after the number of its object.
    fonts = {
        f"F{number.decode()}": _letters_by_glyph(stream(body, b"/ToUnicode"))
        for number, body in objects.items()
        if b"/ToUnicode" in body
    }
    pages = (body for body in objects.values() if body.startswith(b"<</Type /Page\n"))
    return ["".join(_letters(stream(page, b"/Contents"), fonts)) for page in pages]


def _letters(content, fonts):
    font = None
    for name, glyphs in re.findall(r"/(F\d+) [\d.]+ Tf|<(\w+)> Tj", content):
        font = fonts.get(name, font)
        yield from (font.get(int(glyph, 16), "") for glyph in re.findall("....", glyphs))


def _letters_by_glyph(cmap):
    letters = {}
    lines = cmap.partition("endcodespacerange")[2]
    for first, last, code in re.findall(r"(?m)^<(\w+)> (?:<(\w+)> )?<(\w+)>$", lines):
        *before, start = bytes.fromhex(code).decode("utf-16-be")
        for step, glyph in enumerate(range(int(first, 16), int(last or first, 16) + 1)):
            letters[glyph] = "".join(before) + chr(ord(start) + step)
    return letters
