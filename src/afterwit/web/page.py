"""A page in the portal's frame."""

from fastapi.responses import HTMLResponse

from afterwit.web.access import Access
from afterwit.web.rendering import render

SECTIONS = {
    "Timeline": "/",
    "Findings": "/findings",
    "Impact": "/impact",
    "Skills": "/skills",
    "Approvals": "/approvals",
    "Settings": "/settings",
}


def page(access: Access, template: str, section: str, /, **values: object) -> HTMLResponse:
    frame = {"sections": SECTIONS, "section": section, "waiting": 0}
    return HTMLResponse(render(template, principal=access.principal, last_event=access.last_event, **frame, **values))
