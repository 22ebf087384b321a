"""A report as one HTML file, with no script and nothing to fetch."""

import base64
import hashlib

from afterwit.reflect.report import Report
from afterwit.web import rendering


def render(report: Report) -> str:
    """ASCII only, so that it is the same file whatever encoding a shell redirects it in."""
    style = (rendering.FOLDER / "static" / "base.css").read_text(encoding="ascii")
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    page = rendering.render("report.html", report=report, style=style, style_hash=style_hash)
    return page.encode("ascii", "xmlcharrefreplace").decode()
