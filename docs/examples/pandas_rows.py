"""A false belief about pandas: that reading a frame row by row gives what its columns hold."""

from propcheck import Property
from propcheck.pandas import frames

orders = frames({"id": "int64", "price": "float64"})


def rows_keep_their_ids(frame):
    assert [row["id"].item() for _, row in frame.iterrows()] == frame["id"].tolist()


result = Property.def_("rows keep their ids").for_all(orders).asserting(rows_keep_their_ids).check()
print(result)
