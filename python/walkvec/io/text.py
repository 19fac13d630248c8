"""A text file as runs of whole lines, without its comments."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO

from walkvec._support.checks import show
from walkvec.io.delimiters import find_delimiter
from walkvec.io.options import ReadOptions
from walkvec.io.rows import SPACES, Row, holds_numbers, is_value, split

# A piece of this many characters stays in the cache while it is parsed.
PIECE = 2**21
_FEWEST_LINES, _HEAD_LINES, _HEAD_CHARACTERS = 24, 200, 2**13
# A line that starts like a comment, unless that is a spreadsheet's error or a quoted name.
_MARKED = re.compile(r'(?m)^ *(?!#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!))([#%]|"# |sep=.$).*')
_PLAIN_COMMENT = re.compile(r' *("?[#%]+( |$)|##|%%|sep=)')
_TAG = re.compile(r"(?!#([0-9A-Fa-f]{6}|N/A|[A-Z/0]+[!?])$|%$)[#%].*")  # and no colour or unit
_ATTRIBUTES = re.compile(r"([ \t,;])\{('.*)?\}$")


def read_pieces(
    open_text: Callable[[], IO[str]], start: int = 1, size: int = 0
) -> Iterator[tuple[str, int]]:
    """Runs of whole rows from line `start` on, each with the number of its first line.

    They start at `size` characters and grow, if that is given.
    """
    line = 1
    with open_text() as file:
        try:
            line += sum(1 for _ in islice(file, start - 1))
            while text := file.read(size or PIECE) + file.readline():
                if '"' in text and text.count('"') % 2:  # the end may be inside a quoted cell
                    for more in islice(file, 1000):
                        text += more
                        if more.count('"') % 2:
                            break
                if "\0" in text:
                    line += text.count("\n", 0, text.index("\0"))
                    raise ValueError(
                        f'line {line} holds a NUL: the file is binary, or needs encoding="utf-16"'
                    )
                # macOS stores an accent as a character of its own.
                yield unicodedata.normalize("NFC", text), line
                line += text.count("\n")
                size *= 2
        except UnicodeDecodeError as error:
            with open_text() as again:
                again.reconfigure(errors="replace")  # type: ignore[attr-defined]
                line = next((n for n, own in enumerate(again, 1) if "\ufffd" in own), line)
            raise ValueError(
                f"line {line} is not {error.encoding.upper()} text (byte "
                f"0x{error.object[error.start]:02x}); "
                'save it as UTF-8, or name its encoding, such as encoding="cp1252" or "utf-16"'
            ) from None


class Text:
    """Decides the separator, and what is a comment, from the first lines of a text.

    `known` tells a row of column names, which a comment may hold. `ragged` rows differ in length.
    """

    def __init__(
        self,
        open_text: Callable[[], IO[str]],
        options: ReadOptions,
        announced: str | None,
        known: Callable[[Sequence[str]], bool],
        ragged: bool,
    ) -> None:
        self._open, self._marks, self.ragged = open_text, options.comments, ragged
        self.first_line, self.comment_lines = (options.skip_lines or 0) + 1, dict[int, str]()
        head, self.is_whole = self._head()
        lines = [line for line in head.split("\n") if line.strip()]
        if self._marks is not False:
            lines = [line for line in lines if not _PLAIN_COMMENT.match(line)]
        unmarked = [line for line in lines if self._marks is False or not _MARKED.match(line)]
        sample = (unmarked or lines)[:_HEAD_LINES]
        if not sample:
            raise ValueError("the file holds no data")
        hint, attributes = re.match(r"sep=(.)\n", head), _ATTRIBUTES.search(sample[-1])
        self.has_attributes = bool(attributes)  # as NetworkX writes them: {'weight': 2}
        numeric = re.findall(r"'([^']+)': (?:np\.\w+\()?[-+.\d]", head) if attributes else []
        self.numeric_attributes = list(dict.fromkeys(numeric))
        stated = options.delimiter or (hint and hint[1]) or (attributes and attributes[1])
        judged = sample[:12] if len(sample[-1]) > 500 else sample  # long lines say enough
        lone_names = options.layout in ("sif", "adjacency")
        self.delimiter: str = stated or find_delimiter(judged, announced, ragged, lone_names)

        self._sample = [self.cells(line) for line in sample[len(sample) // 2 :][:20]]
        # Where labels such as #tag stand inside lines, they may start one too.
        marked = (self.cells(line)[1:] for line in lines if "#" in line or "%" in line)
        self._tags = {cell for cells in marked for cell in cells if _TAG.fullmatch(cell)}
        self._start = self.first_line + head.split("\n").index(sample[0]) + (not unmarked)
        self._known = known
        self.head = self.split(self._without_comments(head, self.first_line), self.first_line)

    def _head(self) -> tuple[str, bool]:
        """Enough lines to judge the table by, and whether they are all."""
        head = ""
        for text, _ in read_pieces(self._open, self.first_line, _HEAD_CHARACTERS):
            if len(re.findall(r"\n[^#%\n]", head)) > _FEWEST_LINES:
                return head, False
            head += text
        return head, True

    def cells(self, line: str) -> Row:
        """The cells of one line, whose quotes need not pair up."""
        try:
            rows = self.split(line, 0)
        except ValueError:
            rows = self.split(line.replace('"', ""), 0)
        return rows[0] if rows else Row([], 0)

    def split(self, text: str, first_line: int) -> list[Row]:
        if self.has_attributes:
            text = re.sub(r"(?m)\{('.*)?\}$", "{}", text)
        elif self.delimiter == SPACES and not self.ragged and " # " in text:
            text = re.sub(r"(?m)^( *\S+[ \t]+\S+.*?) +# .*", r"\1", text)
        return split(text, self.delimiter, first_line)

    def _fits(self, cells: Row, above: bool) -> bool:
        """Whether a line could be a row like the others. Words `above` bare numbers are none."""
        sample = self._sample
        numeric = not self._tags and all(is_value(cell) for row in sample for cell in row[:8])
        if above and numeric and len(cells) > 1 and not any(map(is_value, cells)):
            return False
        if self.ragged:
            return True
        words = [place for place, cell in enumerate(cells[:8]) if place > 1 and not is_value(cell)]
        shaped = any(len(cells) <= row.width and len(row) <= cells.width for row in sample)
        return shaped and not (above and any(holds_numbers(sample, place) for place in words))

    def _is_comment(self, line: str, number: int, following: str) -> bool:
        """A marked line is a comment if it looks like prose or cannot be a row of this table."""
        if self._marks is not None:
            return self._marks or line.startswith("sep=")
        plain = bool(_PLAIN_COMMENT.match(line))
        if plain and not self._tags:
            return True
        cells, above = self.cells(line), number < self._start
        if cells.cell(0) in self._tags:
            return False
        if plain or not self._fits(cells, above):
            return True
        names = above and self._known([cells[0].lstrip("#% "), *cells[1:]])
        if self._tags and not names:
            return False
        if not self._tags and (names or (above and _PLAIN_COMMENT.match(following))):
            return True
        raise ValueError(
            f"line {number} ({show(line.strip())}) may be a comment or data; pass comments=True "
            f"or comments=False, or write '{line.strip()[0]} ' before a comment and quote a name"
        )

    def _without_comments(self, text: str, first_line: int) -> str:
        """Each comment becomes a blank line, so that lines keep their numbers."""
        if not ("#" in text or "%" in text or text.startswith("sep=")):
            return text
        place, number = 0, first_line

        def blanked(found: re.Match[str]) -> str:
            nonlocal place, number
            place, number = found.start(), number + text.count("\n", place, found.start())
            following = text[found.end() + 1 : found.end() + 5].partition("\n")[0]
            if not self._is_comment(found[0], number, following):
                return found[0]
            self.comment_lines[number] = found[0]
            return ""

        return _MARKED.sub(blanked, text)

    def pieces(self, start: int) -> Iterator[tuple[str, int]]:
        for text, line in read_pieces(self._open, start):
            yield self._without_comments(text, line), line

    def rows(self, start: int) -> list[Row]:
        """Every row from line `start` on."""
        if self.is_whole:
            return [row for row in self.head if row.line >= start]
        return [row for text, line in self.pieces(start) for row in self.split(text, line)]

    def lines_with(self, word: str, start: int) -> Iterator[Row]:
        """The rows from line `start` on that may have the cell `word`, without splitting all."""
        pattern = re.compile(rf'{re.escape(word)}(?=[\s"{re.escape(self.delimiter)}]|$).*')
        for text, _ in self.pieces(start):
            for found in pattern.finditer(text):
                yield self.cells(text[text.rfind("\n", 0, found.start()) + 1 : found.end()])
