"""The former name of `_resolve`, until its importers have moved."""

from propcheck.hints._resolve import generator_for_parameter, names_a_generator, returns_bool

__all__ = ["generator_for_parameter", "names_a_generator", "returns_bool"]
