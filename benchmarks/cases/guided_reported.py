"""Bugs that were reported in public against real parsers, each in a release that has it.

A task is found only by the error that the report's input raises, from the same line. So a
shallower bug in the same parser does not count. The standard library's are those of Python 3.11.7.
"""

import dataclasses
import importlib
import traceback
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class Reported:
    name: str
    release: str  # as pip spells it, or empty for the standard library
    module: str
    call: Callable[..., object]  # of the module and the input
    witness: str | bytes
    report: str  # under https://github.com/

    def inputs(self, library):
        return [library.text() if isinstance(self.witness, str) else library.binary()]

    def predicate(self):
        module, call = importlib.import_module(self.module), self.call
        try:
            call(module, self.witness)
        except Exception as error:
            kind, place = type(error), _place(error)
        else:
            raise SystemExit(f"{self.name}: this release does not have the bug.")

        def holds(data):
            try:
                call(module, data)
            except kind as error:
                return type(error) is not kind or _place(error) != place
            except Exception:
                pass
            return True

        return holds


def _place(error):
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return frame.f_code.co_filename, frame.f_code.co_name, line


def _header(name):
    return lambda policy, text: policy.default.header_factory(name, text)


def _html(parser, text):
    reader = parser.HTMLParser()
    reader.feed(text)
    reader.close()


def _style_issues(parso, text):
    grammar = parso.load_grammar()
    grammar._get_normalizer_issues(grammar.parse(text))


def _c_tokens(c_lexer, text, lexers=[]):  # noqa: B006
    if not lexers:
        lexers.append(c_lexer.CLexer(_refuse, *[lambda *_: False] * 3))
        lexers[0].build(optimize=False)
    lexers[0].lexer.begin("INITIAL")
    lexers[0].input(text)
    while lexers[0].token():
        pass


def _refuse(*_):
    raise SyntaxError


# fmt: off
TUNING = [
    Reported("email: a lone quote", "", "email.policy", _header("to"),
             '"', "python/cpython/issues/148518"),
    Reported("email: starred parameter", "", "email.policy", _header("content-type"),
             "text/plain; name*", "python/cpython/issues/151857"),
    Reported("html.parser: marked section", "", "html.parser", _html,
             "<![G ]>", "python/cpython/issues/81928"),
    Reported("re: vast repeat", "", "re._compiler", lambda m, s: m.compile(s),
             "a{99999999999999}", "python-jsonschema/jsonschema/pull/1565"),
    Reported("PyYAML: hexadecimal", "PyYAML==6.0.2", "yaml", lambda m, s: m.safe_load(s),
             "0x_", "yaml/pyyaml/issues/861"),
    Reported("PyYAML: tagged float", "PyYAML==6.0.2", "yaml", lambda m, s: m.safe_load(s),
             "!!float 1::3", "yaml/pyyaml/issues/898"),
    Reported("dateutil: month", "python-dateutil==2.8.1", "dateutil.parser",
             lambda m, s: m.parse(s), "0-100", "dateutil/dateutil/issues/981"),
    Reported("dateutil: long hour", "python-dateutil==2.9.0.post0", "dateutil.parser",
             lambda m, s: m.parse(s), "19970902090807197090209080710h",
             "dateutil/dateutil/issues/1366"),
    Reported("markdown-it-py: quote", "markdown-it-py==2.0.0", "markdown_it",
             lambda m, s, made=[]: (made or made.append(m.MarkdownIt()) or made)[0].parse(s),
             "> test\n>", "executablebooks/markdown-it-py/issues/185"),
    Reported("mistletoe: underscores", "mistletoe==0.9.0", "mistletoe", lambda m, s: m.Document(s),
             "|___|______|_", "miyuchina/mistletoe/issues/173"),
    Reported("sqlparse: bare AS", "sqlparse==0.5.3", "sqlparse",
             lambda m, s: m.format(s, strip_whitespace=True),
             "( AS )", "andialbrecht/sqlparse/issues/885"),
    Reported("packaging: backslash", "packaging==24.2", "packaging.markers",
             lambda m, s: m.Marker(s), 'os_name == "C:\\"', "pypa/packaging/pull/1249"),
    Reported("pyasn1: empty bits", "pyasn1==0.6.1", "pyasn1.codec.ber.decoder",
             lambda m, b: m.decode(b), b"\x03\x80`\x00\x00", "pyasn1/pyasn1/issues/119"),
    Reported("toml: inline table", "toml==0.9.4", "toml", lambda m, s: m.loads(s),
             'foo = [ { bar="\\"{{baz}}\\""} ]', "uiri/toml/issues/167"),
    Reported("pycparser: line number", "pycparser==2.21", "pycparser.c_lexer", _c_tokens,
             "#1u\n", "eliben/pycparser/issues/497"),
    Reported("html5lib: select", "html5lib==1.1", "html5lib", lambda m, s: m.parse(s),
             "-<math><sElect><mi><sElect><sElect>", "html5lib/html5lib-python/issues/568"),
]

HELD_OUT = [
    Reported("email: comment for a name", "", "email.policy", _header("to"),
             "(c):", "python/cpython/issues/151857"),
    Reported("plistlib: stray key", "", "plistlib", lambda m, b: m.loads(b),
             b"<plist><key>x</key></plist>", "python/cpython/issues/152959"),
    Reported("PyYAML: dot and underscore", "PyYAML==5.3.1", "yaml", lambda m, s: m.safe_load(s),
             "._", "yaml/pyyaml/issues/603"),
    Reported("marko: open link", "marko==1.0.1", "marko", lambda m, s: m.convert(s),
             "[](", "frostming/marko/issues/82"),
    Reported("tinycss2: An+B", "tinycss2==1.4.0", "tinycss2.nth", lambda m, s: m.parse_nth(s),
             "n+", "Kozea/tinycss2/pull/72"),
    Reported("cbor2: timestamp", "cbor2==5.5.1", "cbor2._decoder", lambda m, b: m.loads(b),
             b"\xc1\x1b\x9b\x9b\x9b\x00\x00\x00\x00\x00", "agronholm/cbor2/issues/198"),
    Reported("parso: continued comment", "parso==0.8.3", "parso", _style_issues,
             "\\\n#", "davidhalter/parso/issues/219"),
    Reported("mistletoe: emphasis", "mistletoe==1.5.1", "mistletoe", lambda m, s: m.markdown(s),
             "*:****:*/*/*:****/*", "miyuchina/mistletoe/issues/278"),
]
# fmt: on
