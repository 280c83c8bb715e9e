"""Parser that compiles the notation `target -> replacement / left _ right` to a regular expression.

A form is a string with one character per symbol: letters represent themselves, and phones use PHONE_CODES.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import product

import regex

from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_lexicon.phonology.phones import PHONES

MORPHEME_BOUNDARY = "+"
LETTERS = "abcdefghijklmnopqrstuvwxyzñçáéíóúü"
PHONE_CODES = {phone: chr(0x80 + index) for index, phone in enumerate(PHONES)}
MAX_TARGETS = 10_000
MAX_SYMBOLS = 100_000
"""The limit on the total expansion of a file's classes and rules. The bundled rules expand to 3,000."""
MAX_CHANGE_LENGTH = 1000
MAX_CONTEXT_ITEMS = 12
MAX_REPEATS = 8
"""The maximum number of repetitions that `X*` matches."""
MATCH_TIMEOUT_SECONDS = 5
"""The timeout for one rewrite on one batch of forms. A typical rule takes about a millisecond."""

SymbolClasses = Mapping[str, tuple[str, ...]]

_EPSILON_SYMBOLS = ("0", "∅", "Ø")
_ITEM_PATTERN = re.compile(r"\s*([!¬]?)(\{[^{}]*\}|\([^()]*\)|(?:\[[^\[\]]*\]|[^\s{}()\[\]*!¬])+)(\*?)")
_SET_MEMBER_PATTERN = re.compile(r"(?:\[[^\[\]]*\]|[^\s,])+")
_SYMBOL_PATTERN = re.compile(r"\[([^\[\]]*)\]|([A-Z][A-Za-z0-9]*)|(.)")
_WORD_BOUNDARY = "#"
_ARROW_PATTERN = re.compile("->|→|>")


class RuleParser:
    """Parses rules over a closed set of letters, the phones, and named classes of either."""

    def __init__(self, letters: str = LETTERS, classes: SymbolClasses | None = None):
        self.letters = letters
        self.classes = dict(classes or {})
        self._symbol_count = 0

    def define_class(self, name: str, members: str) -> None:
        if not re.fullmatch("[A-Z][A-Za-z0-9]*", name):
            raise HondarkiError(f"'{name}' cannot name a class. Start with an uppercase letter, as in Vowel.")
        if len(members) > MAX_CHANGE_LENGTH:
            raise HondarkiError(
                f"a class may have {MAX_CHANGE_LENGTH} characters. Compose it of smaller classes."
            )
        self.classes[name] = self.expand_item("{" + members.strip().removeprefix("{").removesuffix("}") + "}")

    def expand_item(self, item: str) -> tuple[str, ...]:
        """Return the strings that `item` expands to, in source order."""
        if item.startswith("{") and item.endswith("}"):
            if "{" in item[1:]:
                raise HondarkiError(f"'{item[:60]}' has a set inside a set. List the members in one.")
            expansions = tuple(
                expansion
                for member in _SET_MEMBER_PATTERN.findall(item[1:-1])
                for expansion in self.expand_item(member)
            )
            if not 0 < len(expansions) <= MAX_TARGETS:
                raise HondarkiError(f"a set must have 1 to {MAX_TARGETS:,} members: '{item[:60]}'.")
            return expansions
        if item.startswith("(") and item.endswith(")"):
            return (*self.expand_sequence(item[1:-1]), "")
        return self._concatenate_alternatives(
            [self._expand_symbol(*symbol_groups) for symbol_groups in _SYMBOL_PATTERN.findall(item)]
        )

    def expand_sequence(self, text: str) -> tuple[str, ...]:
        """Return the strings that the item sequence `text` expands to."""
        items = _parse_items(text)
        if any(negation_operator or repeat_operator for negation_operator, _, repeat_operator in items):
            raise HondarkiError(f"'{text.strip()}': ! and * may appear only in a context, outside brackets.")
        return self._concatenate_alternatives([self.expand_item(item) for _, item, _ in items])

    def _concatenate_alternatives(self, alternatives: list[tuple[str, ...]]) -> tuple[str, ...]:
        string_count = 1
        for expansions in alternatives:
            if (string_count := string_count * len(expansions)) > MAX_TARGETS:
                raise HondarkiError(
                    f"this expands to over {MAX_TARGETS:,} strings. Move some into the context."
                )
        # Count before expanding, because nested class definitions can double in length with each line.
        self._symbol_count += string_count + sum(
            string_count // len(expansions) * sum(map(len, expansions)) for expansions in alternatives
        )
        if self._symbol_count > MAX_SYMBOLS:
            raise HondarkiError(
                f"up to this line the rules expand to over {MAX_SYMBOLS:,} symbols. Use smaller sets."
            )
        return tuple(map("".join, product(*alternatives)))

    def _expand_symbol(self, phones: str, class_name: str, letter: str) -> tuple[str, ...]:
        if class_name:
            if class_name not in self.classes:
                raise create_unknown_name_error("class", class_name, self.classes)
            return self.classes[class_name]
        if letter in _EPSILON_SYMBOLS:
            return ("",)
        if letter:
            if letter not in self.letters + MORPHEME_BOUNDARY + _WORD_BOUNDARY:
                raise HondarkiError(f"'{letter}' is not a letter of these rules. Use {self.letters}.")
            return (letter,)
        for phone in phones.split():
            if phone not in PHONE_CODES:
                raise create_unknown_name_error("phone", phone, PHONES)
        return ("".join(PHONE_CODES[phone] for phone in phones.split()),)

    def parse_rewrite(self, text: str) -> Rewrite:
        if len(text) > MAX_CHANGE_LENGTH:
            raise HondarkiError(
                f"a change may have {MAX_CHANGE_LENGTH} characters. Name its sets as classes."
            )
        mapping_text, slash, context_text = text.partition("/")
        sides = _ARROW_PATTERN.split(mapping_text)
        contexts = [context.split("_") for context in context_text.split("|")] if slash else []
        if (
            len(sides) != 2
            or not all(map(str.strip, sides))
            or any(len(context_sides) != 2 for context_sides in contexts)
        ):
            raise HondarkiError(
                f"cannot read '{text[:80]}'. Write it like 'a -> e / i _ #'; 0 is the empty string."
            )
        targets, replacements = map(self.expand_sequence, sides)
        if len(replacements) not in (1, len(targets)):
            raise HondarkiError(
                f"'{text[:80]}' has {len(targets)} targets and {len(replacements)} replacements. "
                "Give one replacement, or one for each target."
            )
        if any(_WORD_BOUNDARY in symbols for symbols in targets + replacements):
            raise HondarkiError(f"'{text[:80]}': # may appear only in a context, after the /.")
        replacement_by_target = dict(reversed(list(zip(targets, replacements * len(targets), strict=False))))
        if "" in replacement_by_target and (len(replacement_by_target) > 1 or not contexts):
            raise HondarkiError(f"'{text[:80]}': write an insertion by itself, as in '0 -> b / u _ a'.")
        return Rewrite(
            replacement_by_target,
            [
                (self._compile_context(left_context, True), self._compile_context(right_context, False))
                for left_context, right_context in contexts
            ],
        )

    def _compile_context(self, text: str, is_left_context: bool) -> str:
        """Return the pattern for a left or right context. It skips morpheme boundaries."""
        items = _parse_items(text)
        if (
            len(items) > MAX_CONTEXT_ITEMS
            or sum(bool(repeat_operator) for _, _, repeat_operator in items) > 2
        ):
            raise HondarkiError(f"a context may have {MAX_CONTEXT_ITEMS} items per side, two of them with *.")
        item_patterns = []
        for negation_operator, item, repeat_operator in items:
            expansions = self.expand_item(item)
            if is_left_context:
                item_pattern = _build_alternation(
                    [
                        _build_sequence_pattern(expansion, "^")
                        + _get_optional_boundary_pattern(expansion[-1:].strip(_WORD_BOUNDARY))
                        for expansion in expansions
                    ]
                )
                item_pattern = (
                    rf"(?:(?:^|[^+\n])(?<!{item_pattern})\+?)" if negation_operator else item_pattern
                )
            else:
                item_pattern = _build_alternation(
                    [
                        _get_optional_boundary_pattern(expansion[:1])
                        + _build_sequence_pattern(expansion, "$")
                        for expansion in expansions
                    ]
                )
                item_pattern = (
                    rf"(?:(?!{item_pattern})\+?(?:$|[^+\n]))" if negation_operator else item_pattern
                )
            item_patterns.append(
                f"(?:{item_pattern}){{0,{MAX_REPEATS}}}" if repeat_operator else item_pattern
            )
        return "".join(item_patterns)


class Rewrite:
    """A rewrite that applies to all matches simultaneously; contexts are matched against the input."""

    def __init__(self, replacements: dict[str, str], contexts: list[tuple[str, str]]):
        self.replacements = replacements
        self.contexts = contexts
        self._replacement_cache = dict(replacements)
        self._target_initials = {target[:1] for target in replacements}
        self._substitution: str | Callable[[regex.Match[str]], str] = self._get_replacement
        self._translation_table: bytes | None = None
        if all(len(target) <= 1 for target in replacements):
            if len(set(replacements.values())) == 1:
                self._substitution = next(iter(replacements.values()))
            mapped_symbols = "".join(replacements) + "".join(replacements.values())
            if (
                not contexts
                and all(len(replacement) == 1 for replacement in replacements.values())
                and max(mapped_symbols) <= "\xff"
            ):
                symbol_bytes = mapped_symbols.encode("latin-1")
                self._translation_table = bytes.maketrans(
                    symbol_bytes[: len(replacements)], symbol_bytes[len(replacements) :]
                )

    def has_any_symbol(self, symbols: str) -> bool:
        """Return whether a target or a context contains any of `symbols`."""
        used_symbols = "".join(self.replacements) + "".join(map("".join, self.contexts)).replace(r"\n", "")
        return not set(symbols).isdisjoint(used_symbols)

    @cached_property
    def pattern(self) -> regex.Pattern[str]:
        return regex.compile(self._build_pattern_source(), regex.MULTILINE)

    def rewrite_text(self, text: str) -> str:
        """Rewrite one form, or several newline-separated forms."""
        if self._translation_table:
            try:
                return text.encode("latin-1").translate(self._translation_table).decode("latin-1")
            except UnicodeEncodeError:
                pass
        if not any(map(text.__contains__, self._target_initials)):
            return text
        return self.pattern.sub(self._substitution, text, timeout=MATCH_TIMEOUT_SECONDS)

    def _build_pattern_source(self) -> str:
        if "" in self.replacements:
            # Both sides of a "+" are one position: insert after it, unless the right context contains it.
            context_patterns = [
                f"(?<={left_pattern})(?={right_pattern})"
                + ("" if r"\+" in right_pattern.replace(r"\+?", "") else r"(?!\+)")
                for left_pattern, right_pattern in self.contexts
            ]
            return _build_alternation(context_patterns)
        # The target comes first so that the regex engine can scan for it; the left context is checked after.
        branches = []
        for length in sorted({len(target) for target in self.replacements}, reverse=True):
            target_pattern = _build_alternation(
                [_build_sequence_pattern(target, "") for target in self.replacements if len(target) == length]
            )
            lookbehind_target = "." if length == 1 else target_pattern
            context_patterns = [
                (f"(?<={left_pattern}{lookbehind_target})" if left_pattern else "")
                + (f"(?={right_pattern})" if right_pattern else "")
                for left_pattern, right_pattern in self.contexts
            ]
            branches.append(
                target_pattern + (_build_alternation(context_patterns) if context_patterns else "")
            )
        return _build_alternation(branches)

    def _get_replacement(self, match: regex.Match[str]) -> str:
        matched_text = match[0]
        if matched_text in self._replacement_cache:
            return self._replacement_cache[matched_text]
        # The match spans a morpheme boundary that is not in the target; reinsert it at the same index.
        target = next(
            target
            for target in self.replacements
            if re.fullmatch(_build_sequence_pattern(target, ""), matched_text)
        )
        replacement, target_index = self.replacements[target], 0
        for index, symbol in enumerate(matched_text):
            if symbol == target[target_index : target_index + 1]:
                target_index += 1
            else:
                replacement = replacement[:index] + MORPHEME_BOUNDARY + replacement[index:]
        self._replacement_cache[matched_text] = replacement
        return replacement


def _parse_items(text: str) -> list[tuple[str, str, str]]:
    items, position = [], 0
    while match := _ITEM_PATTERN.match(text, position):
        items.append((match[1], match[2], match[3]))
        position = match.end()
    if unparsed_text := text[position:].strip():
        raise HondarkiError(
            f"cannot read '{unparsed_text[:60]}'. Close each bracket, and do not nest brackets of one type."
        )
    return items


def _get_optional_boundary_pattern(adjacent_symbol: str) -> str:
    return "" if adjacent_symbol in ("", MORPHEME_BOUNDARY) else r"\+?"


def _build_sequence_pattern(symbols: str, anchor: str) -> str:
    pattern = ""
    for index, symbol in enumerate(symbols):
        if index and MORPHEME_BOUNDARY not in symbols[index - 1 : index + 1]:
            pattern += r"\+?"
        pattern += anchor if symbol == _WORD_BOUNDARY else re.escape(symbol)
    return pattern


def _build_alternation(patterns: list[str]) -> str:
    """Return `patterns` as one alternation, with single symbols merged into a faster character class."""
    for prefix, suffix in (("", ""), (r"\+?", ""), ("", r"\+?")):
        core_by_pattern = {pattern: pattern[len(prefix) : len(pattern) - len(suffix)] for pattern in patterns}
        single_symbol_patterns = [
            pattern
            for pattern, core in core_by_pattern.items()
            if len(core) == 1 and core not in "^$" and pattern == prefix + core + suffix
        ]
        if len(single_symbol_patterns) > 1:
            character_class = (
                prefix
                + "["
                + "".join(core_by_pattern[pattern] for pattern in single_symbol_patterns)
                + "]"
                + suffix
            )
            merged_patterns = set(single_symbol_patterns)
            patterns = [pattern for pattern in core_by_pattern if pattern not in merged_patterns] + [
                character_class
            ]
    return patterns[0] if len(patterns) == 1 else "(?:" + "|".join(dict.fromkeys(patterns)) + ")"
