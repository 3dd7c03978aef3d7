"""Two threads call a function that cachetools memoizes, first without a lock and then with one.

The manual of cachetools says that its cache classes are not thread-safe, and that access from
several threads must be synchronised. Run this after `pip install cachetools`.
"""

import threading

from cachetools import LRUCache, cached

from propcheck import Race


def memoized_square(lock=None):
    return cached(LRUCache(maxsize=1), lock=lock)(lambda n: n * n)


def two_callers(setup):
    return (
        Race.def_("a memoized function", setup)
        .thread(lambda square: square(2), name="two")
        .thread(lambda square: square(3), name="three")
        .finally_(lambda square: len(square.cache) == square.cache.currsize == 1)
    )


unlocked = two_callers(memoized_square)
locked = two_callers(lambda: memoized_square(threading.Lock()))

if __name__ == "__main__":
    print(unlocked.check(seed=0))
    print(locked.check(seed=0))
