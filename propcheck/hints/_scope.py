"""The former name of `_annotations`, until its importers have moved."""

from propcheck.hints._annotations import signature_of

__all__ = ["signature_of"]
