from tests.support.portal import chromium, page, portal, portal_app, principals  # noqa: F401
