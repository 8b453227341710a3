"""A run of tokens that can be searched and cut by its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from sqlglot import TokenType
from sqlglot.tokenizer_core import Token

_STRINGS = {
    TokenType.STRING,
    TokenType.NATIONAL_STRING,
    TokenType.RAW_STRING,
    TokenType.HEREDOC_STRING,
    TokenType.BYTE_STRING,
}


@dataclass(frozen=True)
class Phrase:
    text: str  # the whole text that the tokens come from
    tokens: list[Token]
    words: list[str]  # each token in capitals, or "" where it is plainly a name or a string

    @classmethod
    def of(cls, text: str, tokens: list[Token]) -> Self:
        """Make a phrase of tokens."""
        words, before = [], ""
        for token in tokens:
            is_literal = token.token_type is TokenType.IDENTIFIER or token.token_type in _STRINGS
            words.append("" if is_literal or before in ("@", "#", ".") else token.text.upper())
            before = "" if is_literal else token.text
        return cls(text, tokens, words)

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, cut: slice) -> "Phrase":
        return Phrase(self.text, self.tokens[cut], self.words[cut])

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(self.text, self.tokens + other.tokens, self.words + other.words)

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def spelling(self) -> str:
        return self.text[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    @property
    def is_query(self) -> bool:
        return next((word for word in self.words if word != "("), "") in ("SELECT", "WITH", "FROM", "VALUES")

    def word(self, index: int = 0) -> str:
        """Return a word, or "" where there is none."""
        return self.words[index] if 0 <= index < len(self) else ""

    def is_string(self, index: int) -> bool:
        """Tell whether a string stands at the index."""
        return index < len(self) and self.tokens[index].token_type in _STRINGS

    def outside_brackets(self) -> Iterator[tuple[int, str]]:
        """Yield the words that no bracket or CASE holds, with their positions. The brackets themselves count."""
        depth = 0
        for index, word in enumerate(self.words):
            is_closing = depth > 0 and word in (")", "]", "END")
            depth -= is_closing
            if not depth:
                yield index, word
            depth += word in ("(", "[", "CASE")

    def find(self, *words: str) -> int:
        """Return where the first of the words stands outside brackets, or else the length."""
        return next((index for index, word in self.outside_brackets() if word in words), len(self))

    def has(self, *words: str) -> bool:
        """Tell whether one of the words stands outside brackets."""
        return self.find(*words) < len(self)

    def around(self, *words: str) -> tuple["Phrase", "Phrase"]:
        """Return what stands before and after the first of the words."""
        index = self.find(*words)
        return self[:index], self[index + 1 :]

    def without(self, *words: str) -> "Phrase":
        """Return the phrase from its first word that is none of these."""
        return self[next((index for index, word in enumerate(self.words) if word not in words), len(self)) :]

    def items(self) -> list["Phrase"]:
        """Split a list at its commas."""
        ends = [*(index for index, word in self.outside_brackets() if word == ","), len(self)]
        starts = [0, *(end + 1 for end in ends)]
        return [self[start:end] for start, end in zip(starts, ends, strict=False) if start < end]

    def bracketed(self) -> tuple["Phrase", "Phrase"]:
        """Return what a leading bracket holds, and what follows it."""
        if self.word() != "(":
            return self[:0], self
        end = self.find(")")
        return self[1:end], self[end + 1 :]

    def name(self) -> tuple[Sequence[str], "Phrase"]:
        """Return the lower-case parts of a leading name, and what follows it. `@x` keeps its sign, unlike `:x`."""
        start = int(self.word() in ("@", ":"))
        end = start + 1
        while self.word(end) == "." or (self.word(end) == "-" and "." in self.words[end : end + 8]):
            end += 2  # a BigQuery project may have dashes
        spelled = "".join(token.text for token in self.tokens[:end]).removeprefix(":")
        return spelled.lower().split("."), self[end:]
