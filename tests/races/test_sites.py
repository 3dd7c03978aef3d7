"""Tokens rest on the sites, so they are the same on every version of Python."""

from propcheck.races._sites import sites_in


def accesses(function):
    return [f"{it.kind.value} {it.name}".strip() for it in sites_in(function.__code__).values()]


def test_an_increment_has_a_site_between_its_read_and_its_write():
    def add(self):
        self.n += 1

    assert accesses(add) == ["reads n", "sets n"]


def test_containers_go_by_their_names():
    def use(self, key):
        if key in self.items:
            self.items[key] = self.other[1:2]
        self.log.append(key)
        first, second = self.pair
        return len(self.items), first, second

    assert accesses(use) == [
        *("reads items", "looks into items", "reads other", "looks into other"),
        *("reads items", "changes items", "reads log", "looks up append", "changes log"),
        *("reads pair", "looks into pair", "looks up len", "reads items", "calls len"),
    ]


def test_work_on_local_numbers_has_only_its_loop():
    def total():
        result = 0
        for number in range(9):
            result += number * 2
        return result

    assert accesses(total) == ["looks up range", "for"]


def test_a_loop_that_assigns_nothing_spins():
    def wait(self):
        with self.lock:
            while self.owner is None:
                pass

    def count(self):
        laps = 0
        while not self.is_done:
            laps += 1

    assert "spin" in accesses(wait)
    assert "while" in accesses(count)
    assert "spin" not in accesses(count)
