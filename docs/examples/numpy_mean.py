"""A false belief about NumPy: that a mean is never above the largest of its numbers."""

from propcheck import Gen, Property
from propcheck.numpy import arrays, shapes

cents = Gen.choose(0, 100).map(lambda n: n / 100)
prices = arrays(float, shapes(min_dims=1, min_side=1), cents)

result = (
    Property.def_("the mean is at most the maximum")
    .for_all(prices)
    .such_that(lambda a: a.mean() <= a.max())
    .check()
)
print(result)
