"""The text of Word and PDF documents."""

import logging
import zipfile
from io import BytesIO
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import MAX_NOTE_LENGTH

from .content import MAX_MARKUP_LENGTH
from .oracle_text import render
from .oracle_tree import from_xhtml

MAX_PAGES = 2000
# A page with a picture this large, and no more text than a stamp has, is a scan.
_SCAN_PIXELS, _STAMP_LENGTH = 500_000, 200
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def docx_text(content: bytes, tables: bool) -> str:
    """As the document stands with its changes accepted, without what is struck out."""
    import mammoth

    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist() if "/media/" not in member.filename)
        if size > MAX_MARKUP_LENGTH:
            raise UserError(f"it unpacks to more than {MAX_MARKUP_LENGTH // 10**6} MB, which is the limit")
        no_picture = mammoth.images.img_element(lambda image: {})
        options = {"convert_image": no_picture, "include_embedded_style_map": False, "ignore_empty_paragraphs": False}
        page = mammoth.convert_to_html(BytesIO(content), **options).value
    except UserError:
        raise
    except Exception:  # the library names no errors of its own
        raise UserError("it is damaged, has a password, or is no Word document") from None
    text = render(from_xhtml(page.replace("<p></p>", "<p><br><br></p>")), tables)
    if not text and "<img" in page:
        raise UserError("it has a picture and no text")
    return text


def pdf_text(content: bytes) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings may quote the document
    try:
        document = pypdf.PdfReader(BytesIO(content))
        if len(document.pages) > MAX_PAGES:
            raise UserError(f"it has more than {MAX_PAGES:,} pages, which is the limit")
        texts, length = [], 0
        for number, page in enumerate(document.pages, 1):
            texts.append(text := page.extract_text().strip())
            if len(text) < _STAMP_LENGTH and _largest_picture(page) >= (_SCAN_PIXELS if text else 1):
                raise UserError(f"its page {number} is a scan with no text; have its text recognised (OCR) first")
            if (length := length + len(text)) > MAX_NOTE_LENGTH:
                break
        texts += [f"{name}: {value}" for name, value in (document.get_form_text_fields() or {}).items() if value]
    except UserError:
        raise
    except Exception:  # a damaged file raises more than the library's own errors
        raise UserError("it is damaged, has a password, or is no PDF") from None
    if not any(texts):
        raise UserError("it has no text, as a scan does not; have its text recognised (OCR) first")
    return "\n".join(texts).translate(_LIGATURES)


def _largest_picture(holder: Any, depth: int = 0) -> int:
    """In pixels, by what the pictures say of themselves: none is decoded."""
    if "/Resources" not in holder or "/XObject" not in holder["/Resources"]:
        return 0
    objects = holder["/Resources"]["/XObject"]
    sizes = [
        each["/Width"] * each["/Height"] if "/Width" in each else _largest_picture(each, depth + 1)
        for each in (reference.get_object() for reference in objects.values())
        if "/Width" in each or depth < 2
    ]
    return max(sizes, default=0)
