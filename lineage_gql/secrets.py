"""Finding the passwords, keys and tokens in a text, be it SQL, a name, a URL or an error.

Only a secret's own characters are replaced, so SQL parses as it did and has the same lineage. The patterns here never
read the same stretch of a text more than a bounded number of times.

`mask` runs five finders, each of which yields the spans of one kind of secret and has an example: `_private_keys`,
`_logins`, `_named_values`, `_call_arguments` and `_known_shapes`. A new finder's words also go in `_HINTS`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import unquote

MASK = "***"
_SHORTEST_TOKEN = 24  # the shortest of `_TOKEN_SHAPES` that could pass for an identifier
_MOST_ROUNDS = 5
_SHORTEST_PIECE = 3  # a shorter piece of a password would mask chance letters of a message
_SHORTEST_LIKELY = 8  # `token: expired` is a sentence

Span = tuple[int, int]

# Whatever is named so is a secret, wherever it stands.
_SURE_NAME = (
    r"pass(?:word|wd|phrase)|pwd|(?:db|user|admin|smtp)[_.-]?pass"
    r"|(?:client|api|app|aws|consumer|shared|webhook|jwt)[_.-]?secret"
    r"|(?:secret|secret[_.-]?access|shared[_.-]?access|api|private|symmetric|encryption|account\.?|master)[_.-]?key"
    r"|(?:access|auth|api|session|security|refresh|bearer|sas|private|motherduck)[_.-]?token"
)
# These are also the names of plain columns, and `where token = 'ETH'` is logic that a check must see.
_LIKELY_NAME = r"secret|token|credentials?|access[_.-]?key|secret_string"
# These mean a secret only as a URL's parameter.
_NAME_IN_URL = r"sig|signature|key|auth|pass|jwt"
# How GitHub, GitLab, Slack, Databricks, Stripe, Anthropic, OpenAI, Google and dbt begin a token, and how a JWT does.
_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abeprs]-[\w-]{10}|dapi[0-9a-f]{32}"
    r"|[sr]k_(?:live|test)_\w{16}|sk-(?:ant-|proj-)[\w-]{20}|sk-[A-Za-z0-9]{32}|AIza[\w-]{35}|ya29\.[\w-]{20}"
    r"|dbt[cus]_[\w-]{40}|eyJ[\w-]{8,}\.eyJ"
)
# SQL functions that take a secret as a plain argument.
_OBJECT_STORES = r"(?:s3|gcs|oss|cosn|deltalake|iceberg|hudi)(?:s3)?(?:cluster|queue)?"
_DATABASES = r"(?:materialized)?(?:mysql|postgresql)|mongodb|remote(?:secure)?"
_CIPHERS = r"(?:try_|aes_|try_aes_|des_|pgp_sym_|pgp_pub_)?(?:en|de)crypt(?:_\w{2,5}|bypassphrase)?|hmac"
_FUNCTIONS = rf"{_OBJECT_STORES}|{_DATABASES}|{_CIPHERS}|azureblobstorage|redis|password"
# Every secret has one of these near it, also once its text is written as JSON.
_HINTS = (
    rf"{_SURE_NAME}|{_LIKELY_NAME}|{_TOKEN_SHAPES}|[?&;-](?:{_NAME_IN_URL})=|(?:{_FUNCTIONS}) ?\(|@|identified"
    r"|bearer|authorization|basic |private key|openrowset|hooks\.slack|/webhook|curl |mysql\w* -"
)

# A SQL string. A backslash may escape a quote or not, by dialect, so what follows the quote decides.
_STRING = r"'(?:[^'\\]|''|\\'(?![\s,;)]|$)|\\[^']|\\)*+'"
# A name, and what joins it to its value: `password=`, `"password": `, `password as ` or `"password", `.
_NAME_AND_SIGN = (
    rf"(?i)(?:(?P<sure>{_SURE_NAME}|account\.key\.[\w.]{{1,100}})|(?P<likely>{_LIKELY_NAME})"
    rf"|(?<=[?&;-])(?P<in_url>{_NAME_IN_URL})(?==))"
    r"""(?:(?P<close>\\?["'`\]]|'')?[ \t]{0,40}(?P<sign>=>|:=|=(?!=)|%3D|:(?!:))\s{0,40}"""
    r"""|\s{1,40}(?:as\s{1,40})?(?=[NE]?['"]|\$\$)|(?P<pair>["'],\s{0,40})(?=["']))"""
)
# A value in quotes, which are escaped or doubled where it stands inside another string.
_QUOTED_VALUES = (
    r"""(?s)\\"(?P<escaped>(?:[^"\\]|\\[^"])*+)\\"|\\'(?P<escaped_single>[^'\\]*+)\\'"""
    r"""|''(?P<doubled>[^\s',;)|](?:[^']|'''')*+)''|\$\$(?P<dollars>[^$\s]++)\$\$"""
    rf"""|"(?P<double>(?:[^"\\]|\\.)*+)"|[NEbur]?(?P<single>{_STRING})"""
)
# A quote belongs to a password only where it cannot be the end of the string that holds the password.
_PASSWORD_CHARACTER = r"""(?:[^\s'"\\]|\\(?!["'n])|''(?=\w)|['"](?=[\w@]))"""
# No secret: `true`, `%s`, `$1`, `<your password>`, `{{ password }}`.
_FLAG_OR_PLACEHOLDER = (
    r"(?is)\s*|true|false|yes|no|y|n|null|none"
    r"|%[sLI]|%\(\w+\)s|\$\d|\?|<[\w ]+>|(?:\{\{|\{%|\$\{|\$\().*"
)
# Enough of a statement to take the text for SQL.
_LOOKS_LIKE_SQL = (
    r"(?is)\A\s*(?:select|with|set|where|call|exec|execute|declare|begin|do)\s"
    r"|\bselect\b.{0,200}?\bfrom\b|\n[ \t]*+from\s|\bupdate\s.{1,200}?\sset\s"
    r"|\b(?:insert|merge)\s+into\s|\bdelete\s+from\s"
    r"|\b(?:create|alter)\s+(?:\w+\s+){0,3}(?:table|view|function|proc|procedure|trigger|policy|rule|index)\s"
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:[\w\s+/=:,.]|\\+[nr]|-(?!-))++)"
# `://user:` in a URL, or Oracle's `user/`.
_BEFORE_PASSWORD = (
    r"""(?:://|(?<=\w\w):/)[^\s/:?#;'"\[]{0,200}+:"""  # a URL has one slash once it was taken for a path
    r"(?!\d{1,5}(?:[/?;,:\s]|\Z))"  # a port
    r"|(?i:oracle:\w{0,4}:?/{0,2}|\b(?:sqlplus|sqlldr|expdp|impdp) (?:-\w+ )?)[\w$#]{1,128}/(?!/)"
)
# What comes before a name in a URL, a connection string, the environment or Hadoop's settings, and not before a column.
_BEFORE_SETTING = (
    r"(?i)(?:[?&;][\w-]*|\b(?:host|port|user|dbname)=[^\s,]+ +|\bPG|\bMYSQL_|\b(?:fs|spark)\.\w+\.[\w.]*)\Z"
)
# What follows the credentials in a call such as `s3(url, key, secret, 'CSV')`.
_FORMATS = r"(?i)|(?:nosign|auto|csv|tsv|tskv|tab|json|parquet|orc|avro|arrow|native|values|row|line|raw|custom)[a-z]*"
_DOLLAR_QUOTE = r"\$\w{0,30}\$"
# What stands between a name and its first value, where it is declared as text.
_DECLARED_TEXT = (
    r"(?:(?:constant|as|in)\s{1,9})?(?:text|string|sysname|bytea|n?(?:var)?char2?|character(?: varying)?)"
    r"(?: ?\([\w ]{1,20}\))?\s{0,40}(?:(?:not )?null\s{1,9})?"
)
# The last group of each that takes part is a secret.
_SHAPES = (
    # a token in the place of a URL's user
    r"(?i)https?://([\w-]{20,200})(?::|:x-oauth-basic)?@",
    # a login without a scheme
    r"""(?<![^\s'"=(])[\w.-]{1,64}[:/]([^\s'"@/]{1,200})@(?:tcp\(|//\w|\((?i:description)|[\w.-]{1,200}:\d{2,5}\b)""",
    # MySQL's and Oracle's IDENTIFIED BY, with quotes and without
    r"(?i)\bidentified\s{1,9}(?:with\s{1,9}\S{1,40}\s{1,9})?(?:by|as)\s{1,9}(?:(?:password|values)\s{1,9})?"
    r"""(?:'((?:[^'\\]|''|\\.)++)'|"([^"]++)"|''([^']++)'')""",
    r"(?i)\b(?:(?:create|alter)\s+(?:user|role)|connect\s+to)\s+\S{1,200}\s+identified\s+by\s+"
    r"(?!password\s|values\s|random\s)([\w$#]+)",
    r"(?i)\bset\s+password\s+for\s+\S{1,200}\s*=\s*'((?:[^']|'')++)'",
    # the first value of a variable, a parameter or a column: `api_key text := '..'`, `password text default '..'`
    rf"""(?i)(?:{_SURE_NAME}|{_LIKELY_NAME})["`\]]?\s{{1,40}}(?:set\s{{1,9}}default|{_DECLARED_TEXT}(?::?=|default))"""
    r"\s{0,40}\(?[NE]?'((?:[^']|'')++)'",
    # OPENROWSET('provider', 'server';'user';'password', ...)
    r"(?i)\bopenrowset\s*\(\s*N?'[^']{0,200}'\s*,\s*(?:N?'[^']{0,200}'\s*;\s*){2}N?'((?:[^']|'')++)'",
    # a header, and its value alone
    r"""(?i)\bauthorization\\?["']?\s{0,9}[:=,]\s{0,9}\\?["']?(?:bearer|basic|token|apikey) +([\w.~+/=-]++)""",
    r"\b(?:[Bb]earer (?=[a-zA-Z._-]{0,40}\d)|Basic (?=[a-zA-Z]{0,40}[\d=]))([\w.~+/=-]{16,}+)",
    # {"name": "password", "value": ".."}
    rf"""(?i)name["']: ?["'][\w.-]{{0,60}}(?:{_SURE_NAME}|{_LIKELY_NAME})["'], ?["']\w*value["']: ?["']([^"']++)""",
    # XML
    rf"(?i)<[\w.-]{{0,60}}(?:{_SURE_NAME})>([^<\s]++)</",
    # an option of a command
    r"""\bcurl [^\n]{0,200}?(?<!\S)(?:-u|--user) ['"]?[^\s:]{1,100}:([^\s'"]++)""",
    r"""\bmysql(?:dump|admin)?(?= -\w)[^\n]{0,200}? -p([^\s'"]++)""",
    r"""(?<!\S)--(?:password|token|api-key|secret) ([^\s'"=-][^\s'"]*+)(?= --?\w|\Z)""",
    # a webhook, whose path is its secret
    r"(?:hooks\.slack\.com/\w{1,20}|discord\.com/api/webhooks|\.office\.com/webhook\w{0,2})/([\w/@-]++)",
    rf"(?<![\w-])((?:{_TOKEN_SHAPES})[\w-]*+(?:\.[\w-]{{20,}}+)*+)",
)


def mask(text: str, is_message: bool = False) -> str:
    """Replace each secret in a text with `***`.

    A message may mix SQL with settings, and nobody reads lineage from it, so there what may be a column is masked too.

    >>> mask("select * from dblink('host=db password=hunter2', 'select password from users')")
    "select * from dblink('host=db password=***', 'select password from users')"
    """
    is_word = len(text) < _SHORTEST_TOKEN and text.isidentifier()  # such as a column called password
    if is_word or not may_hold_secret(text.encode(errors="replace")):
        return text
    named_values = partial(_named_values, is_message=is_message)
    for _ in range(_MOST_ROUNDS):  # without one secret, the text around another may read differently
        given = text
        for find in (_private_keys, _logins, named_values, _call_arguments, _known_shapes):
            text = _with_masks(text, sorted(find(text)))
        if text == given:
            break
    return text


def may_hold_secret(text: bytes) -> bool:
    """Say, at the speed of a scan, whether `mask` needs to look at a text, or at any string in a JSON document."""
    return _hints().search(text) is not None


def mask_value(name: str, value: str) -> str:
    """Mask a setting or a property, whose name alone may say that it is a secret."""
    is_named = _re(rf"(?i)(?:{_SURE_NAME}|{_LIKELY_NAME}|authorization)\Z").search(name[-40:]) and not _is_flag(name)
    return MASK if is_named and _is_secret(value) else mask(value)


def mask_echoes(message: str, url: str) -> str:
    """Mask a driver's message about a URL. It may repeat a password on its own, decoded, or cut at a bare @ or /."""
    password = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
    pieces = [piece for piece in re.split("[@/:?#]", password) if len(piece) >= _SHORTEST_PIECE]
    options = _re(rf"(?i)(?:{_SURE_NAME}|{_LIKELY_NAME}|key|credentials\w+)(?:=|%3D)([^&;]+)").findall(url)
    spellings = {spelling for one in (password, *pieces, *options) for spelling in (one, unquote(one)) if spelling}
    for spelling in sorted(spellings, key=len, reverse=True):
        message = message.replace(spelling, MASK)
    return mask(message, is_message=True)


@cache
def _hints() -> Any:
    import re2  # which finds nothing many times as fast as `re` does, but which a short command need not load

    return re2.compile(f"(?i){_HINTS}".encode())


@cache
def _re(pattern: str) -> re.Pattern[str]:
    """Compile a pattern when a text first needs it. Most runs meet no such text."""
    return re.compile(pattern)


def _with_masks(text: str, secrets: list[Span]) -> str:
    """Replace the spans, which are sorted. Of two that overlap, the first counts."""
    pieces, done = [], 0
    for start, end in secrets:
        if start >= done and _is_secret(text[start:end]):
            pieces += [text[done:start], MASK]
            done = end
    return "".join([*pieces, text[done:]])


def _is_secret(value: str) -> bool:
    return not _re(_FLAG_OR_PLACEHOLDER).fullmatch(value)


def _is_flag(name: str) -> bool:
    """Say whether a name asks a question, as `has_password` does."""
    return bool(_re(r"(?i)(?:\A|\W)(?:is|has|needs|requires?|contains|uses?)_\w*\Z").search(name[-60:]))


def _private_keys(text: str) -> Iterator[Span]:
    """Find what lies between the two lines of a key in PEM form.

    >>> mask("-----BEGIN PRIVATE KEY-----MIIEvQ==-----END PRIVATE KEY-----")
    '-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----'
    """
    return (key.span(1) for key in _re(_PRIVATE_KEY).finditer(text))


def _logins(text: str) -> Iterator[Span]:
    """Find the password of `scheme://user:password@host`, and of Oracle's `user/password@host`.

    >>> mask("postgresql://ann:p@ss@db.example.com/shop")
    'postgresql://ann:***@db.example.com/shop'
    """
    for user in _re(_BEFORE_PASSWORD).finditer(text) if "@" in text else ():
        is_whole_text = _re(r"[\w:+.-]{0,40}").fullmatch(text, 0, user.start())  # so that a space does not end it
        letter = f"{_PASSWORD_CHARACTER}| " if is_whole_text else _PASSWORD_CHARACTER
        rest = _re(rf"(?:(?!://)(?:{letter})){{0,2000}}+").match(text, user.end())
        if rest and (length := _password_length(rest[0])):
            yield user.end(), user.end() + length


def _password_length(rest: str) -> int:
    """Measure the password that begins `password@host/path?options`. Each of these may hold an `@` of its own."""
    first = rest.find("@")
    if first < 0 or rest.startswith("@sha256:", first) or rest.startswith(f"{MASK}@"):
        return 0
    end = _re(r"[?;&]\w+=|\s|(?<=@)(?:[\w-]+(?:\.[\w-]+)+|[\w.-]+:\d+|localhost)/|\Z").search(rest, first)
    return rest.rindex("@", 0, end.start() if end else None)


class _Surroundings:
    """What lies around each place of a text that may be SQL."""

    def __init__(self, text: str, is_message: bool) -> None:
        self._text = text
        self._is_message = is_message

    @cached_property
    def is_sql(self) -> bool:
        return not self._is_message and bool(_re(_LOOKS_LIKE_SQL).search(self._text))

    @cached_property
    def _quotes(self) -> list[Span]:
        """The strings, comments and quoted names, in order."""
        pattern = rf"""(?s){_STRING}|--[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*+\""""
        return [found.span() for found in _re(pattern).finditer(self._text)]

    @cached_property
    def _clauses(self) -> list[tuple[int, bool]]:
        """Where each clause begins, and whether it lists options."""
        pattern = (
            r"(?i)(\b(?:options|\w{0,8}properties|credentials?|encryption|connection|source)\s{0,9}=?\s{0,9}\("
            r"|\b(?:create|alter)\s+(?:\w+\s+){0,3}(?:secret|credential|user|login|role|integration|stage|catalog)\s)"
            r"|\b(?:select|where|update|using|check)\b|;\s"
        )
        return [(found.start(), bool(found[1])) for found in _re(pattern).finditer(self._text)]

    @cached_property
    def dollar_quotes(self) -> dict[str, int]:
        """Say where each of `$$` and `$tag$` first stands."""
        return {found[0]: found.start() for found in reversed(list(_re(_DOLLAR_QUOTE).finditer(self._text)))}

    def opening_quote(self, at: int) -> str:
        """Return the first character of the string or comment that holds this place, or nothing."""
        index = bisect_right(self._quotes, (at, 0)) - 1
        return self._text[self._quotes[index][0]] if index >= 0 and at < self._quotes[index][1] else ""

    def is_in_options(self, at: int) -> bool:
        """Say whether this place is in `options (..)`, `create secret ..` or their like, which name no columns."""
        index = bisect_right(self._clauses, (at, True)) - 1
        return index >= 0 and self._clauses[index][1]

    def is_code(self, at: int, before: str) -> bool:
        """Say whether the name at this place is a column or a variable, as in `set password = u.pw`."""
        if not self.is_sql or _re(_BEFORE_SETTING).search(before):
            return False
        if self.opening_quote(at) in ("", '"') and not _re(r"\$\w*\$\Z").search(before):
            return True
        # A string may hold SQL that is run.
        return bool(_re(r"""(?i)(?:\b(?:select|set|where|and|or|on|when|not)\s|[,(])\s*[\w.@"]*\Z""").search(before))


def _named_values(text: str, is_message: bool) -> Iterator[Span]:
    """Find the values of `password=..`, `"password": ".."`, `password '..'` and their like.

    In SQL the name may be a column's, and then its value is logic, which stays:

    >>> mask("Server=db;Password=hunter2;Port=1433")
    'Server=db;Password=***;Port=1433'
    >>> mask("update users set password = new_password where token = 'ETH'")
    "update users set password = new_password where token = 'ETH'"
    """
    around, done = _Surroundings(text, is_message), 0
    for name in _re(_NAME_AND_SIGN).finditer(text):
        if name.start() < done:
            continue
        before = text[max(name.start() - 80, 0) : name.start()]
        if _is_flag(f"{before}x"):
            continue
        quoted = _re(_QUOTED_VALUES).match(text, name.end())
        secret = _quoted_value(name, quoted, before, around) if quoted else _bare_value(name, before, around)
        if secret:
            yield secret
            done = secret[1]


def _quoted_value(name: re.Match[str], value: re.Match[str], before: str, around: _Surroundings) -> Span | None:
    """Return the inside of the quotes that follow a name, if it is a secret. `before` is the text before the name."""
    kind, at = value.lastgroup or "", name.start()
    start, end = value.span(kind)
    if kind == "single":
        start, end = start + 1, end - 1
    content = name.string[start:end]
    if name["pair"]:  # as in Spark's `.option("password", "..")`, and not in `kind in ('password', 'sso')`
        return (start, end) if _re(r"""(?i)\.(?:option|set|config)\(\s*["'][\w.-]*\Z""").search(before) else None
    is_inside_same_quotes = around.opening_quote(value.start()) == value[0][0]
    if is_inside_same_quotes and _re(r"[\s|+,;:)\]}]").match(content) and kind != "doubled":
        return None  # the quote ends a string, as in `'password=' || pw || ' host=db'`
    if name["likely"] and _re(r"(?i)aws_(?:access_key_id|iam_role)=|arn:").match(content):
        return None  # Redshift's list of credentials, each of which has its own name
    if name["sign"] == ":" or around.is_in_options(at):
        return start, end
    is_outside_strings = around.is_sql and not around.opening_quote(at - 1) and name["close"] != "'"
    if kind == "double" and (is_outside_strings or around.is_code(at, before)):
        return None  # a quoted column or alias
    if not name["sure"] and name["sign"] == "=" and around.is_code(at, before):
        return None  # a comparison, as in `where token = 'ETH'`
    return start, end


def _bare_value(name: re.Match[str], before: str, around: _Surroundings) -> Span | None:
    """Find a value without quotes, as a connection string, a URL or YAML has it."""
    text, sign = name.string, name["sign"]
    if sign == ":":  # YAML or a header, and not a sentence
        value = _re(r"(?m)(?<=[ \t])[^\s'\"]{1,4000}?(?=[ \t\r]*$|[,}](?:\s|$))").match(text, name.end())
        if not value or (name["likely"] and len(value[0]) < _SHORTEST_LIKELY):
            return None
        is_outside_code = not around.is_sql or around.opening_quote(name.start()) in ("-", "/")  # or in a comment
        return value.span() if is_outside_code else None
    if sign not in ("=", "%3D", "%3d") or name["close"] or "\n" in name[0] or around.is_code(name.start(), before):
        return None
    if text.startswith(MASK, name.end()):
        return None  # what follows is the rest of a longer name, such as a producer's
    if name["in_url"] and not _re(r"(?i)(?:[?&]|&amp;|[?&]x-\w+-)\Z").search(before):
        return None  # not a URL's parameter after all
    if name["likely"] and (text.startswith("(", name.end()) or not (name[0].endswith(sign) or before.endswith(";"))):
        return None  # a sentence, or a piece of SQL
    braced = r"\{(?!\{)(?:[^}'\n]|\}\}){1,200}\}"  # ODBC's quotes
    spaced = r"""[^;'"\n=]{1,100}(?=;)|""" if before.endswith(";") else ""  # which it does not need for a space
    end = r"""[;&][\w .-]{1,40}=|%26|[;,)]{1,9}(?:[\s'"]|\Z)"""  # the next setting, or the punctuation of a sentence
    pattern = rf"{braced}|{spaced}(?:(?!{end}){_PASSWORD_CHARACTER})++"
    if not (value := _re(pattern).match(text, name.end())):
        return None
    for quote in _re(_DOLLAR_QUOTE).finditer(text, *value.span()):
        if around.dollar_quotes.get(quote[0], len(text)) < name.start():
            return value.start(), quote.start()  # it closes the `$$` string that holds the setting
    return value.span()


class _Call(NamedTuple):
    function: str  # empty for any other pair of brackets
    arguments: list[list[re.Match[str]]]  # the tokens of each


def _call_arguments(text: str) -> Iterator[Span]:
    """Find the strings that are secrets by their place in a call.

    >>> mask("select * from mysql('db:3306', 'shop', 'orders', 'ann', 'hunter2')")
    "select * from mysql('db:3306', 'shop', 'orders', 'ann', '***')"
    """
    call = rf"(?i:\b(?P<function>{_FUNCTIONS}) ?\()"
    tokens = _re(rf"{call}|''(?P<doubled>[^\s',)|][^']*+)''|(?P<single>{_STRING})|[(),]|[^\s(),'\w]|\w+")
    at = 0
    while first := _re(call).search(text, at):
        calls: list[_Call] = []  # those that are open, the innermost last
        at = len(text)
        for token in tokens.finditer(text, first.start()):
            if token["function"] or token[0] == "(":
                if calls:
                    calls[-1].arguments[-1].append(token)
                calls.append(_Call((token["function"] or "").lower(), [[]]))
            elif token[0] == ",":
                calls[-1].arguments.append([])
            elif token[0] != ")":
                calls[-1].arguments[-1].append(token)
            else:
                function, arguments = calls.pop()
                strings = [_string_span(argument) for argument in arguments]
                places = _secret_places(function, [text[slice(*span)] if span else "" for span in strings])
                yield from (span for place, span in enumerate(strings) if span and place in places)
                if not calls:
                    at = token.end()
                    break


def _string_span(argument: list[re.Match[str]]) -> Span | None:
    """Return the inside of an argument that is one string, perhaps with a prefix or a cast."""
    strings = [token for token in argument if token["doubled"] or token["single"]]
    others = (token[0] for token in argument if not (token["doubled"] or token["single"]))
    if len(strings) != 1 or any(other.endswith(("|", "+", "=", "(")) for other in others):
        return None
    return strings[0].span("doubled") if strings[0]["doubled"] else (strings[0].start() + 1, strings[0].end() - 1)


def _secret_places(function: str, strings: list[str]) -> tuple[int, ...]:
    """Say which arguments of a function are secrets. An argument that is not a string is given as empty."""
    if _re(_OBJECT_STORES).fullmatch(function):  # ([cluster,] url, [key id, secret, [token,]] [format, ...])
        key_id = 2 if function.endswith("cluster") else 1
        before_format = next((n for n, one in enumerate([*strings[key_id:], ""]) if _re(_FORMATS).fullmatch(one)), 0)
        return tuple(range(key_id + 1, key_id + min(before_format, 3)))
    if _re(_DATABASES).fullmatch(function):  # (host, database, [table,] user, password, ...)
        ends_with_user = function.startswith("remote") and len(strings) == 4 and strings[1] and "." not in strings[1]
        return (3,) if len(strings) == 4 and not ends_with_user else (4,)
    if function.endswith("bypassphrase") or function == "password":
        return (0,)
    if _re(_CIPHERS).fullmatch(function):
        if strings[0].lower().startswith("aes-"):  # ClickHouse's (cipher, text, key)
            return (2,)
        return (1, 2) if function.startswith("pgp_pub") else (1,)  # (text, key[, the key's password])
    if function == "azureblobstorage" and strings[0].startswith("http"):  # (url, container, path, account, key)
        return (4,)
    return (2,) if function == "redis" else ()  # (host, database, password)


def _known_shapes(text: str) -> Iterator[Span]:
    """Find the secrets that a fixed phrase introduces, or that their issuer marks.

    >>> mask("create user ann identified by 'hunter2'")
    "create user ann identified by '***'"
    """
    return (found.span(found.lastindex or 0) for shape in _SHAPES for found in _re(shape).finditer(text))
