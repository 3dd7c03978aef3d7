"""A false belief about the standard library: that upper case makes no difference to lower case."""

from propcheck import Arbitrary, Property

result = (
    Property.def_("upper() makes no difference to lower()")
    .for_all(Arbitrary.string())
    .such_that(lambda s: s.upper().lower() == s.lower())
    .check()
)
print(result)
