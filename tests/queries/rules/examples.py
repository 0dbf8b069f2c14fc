"""Small cases that are sent together and read afterwards, since each round of settling takes its time."""

from tests.oracle.comparison import check
from tests.support.records import Case, send


class Example(Case):
    def __init__(self, name):
        super().__init__(name)
        self._expected = []

    def expect(self, route, filters=None, **figures):
        self._expected.append((route, {"service": self.name, **(filters or {})}, figures))

    def check(self, answerer):
        assert self._expected
        for route, filters, figures in self._expected:
            check(answerer, route, filters, **figures)


class Examples(dict):
    """By name. The decorators take a function that fills an example in."""

    def add(self, fill, *arguments):
        name = " ".join([fill.__name__, *map(str, arguments)])
        self[name] = Example(name)
        fill(self[name], *arguments)

    def each(self, *variants):
        def add_variants(fill):
            for variant in variants:
                self.add(fill, *variant if isinstance(variant, tuple) else [variant])

        return add_variants

    def send(self, service):
        send(service, [record for example in self.values() for record in example.records])
