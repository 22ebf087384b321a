"""The portal. Pages only show; whatever they do goes through a JSON route, which calls one workflow."""
