"""The former name of `_annotations`, until its importers have moved."""

from propcheck.hints._annotations import is_type_form

__all__ = ["is_type_form"]
