"""Finding the move in a reply, as language models write it.

The clearest kind of statement that names any move decides. If it names two, the reply has none:
asking again costs a call, but a guess would put our move into the model's score.
"""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator

from durak_env import Card, Move, View

_LONGEST = 20_000  # characters that are read, at the end of a reply

_ANY_CASE = re.IGNORECASE | re.ASCII  # or a Turkish dotless i would pass for ours
_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace"
_RANKS = {word: str(rank) for rank, word in enumerate(_RANK_WORDS.split(), 2)}
_RANK, _SYMBOL = r"(?:10|[2-9TJQKA])", "[♠♥♦♣♤♡♢♧]"
_SPELLED = re.compile(
    rf"\b({'|'.join(_RANKS)}|{_RANK}) of (?=([SHDC]))(?:spade|heart|diamond|club)s?\b", _ANY_CASE
)
_WITH_SYMBOL = re.compile(rf"\b({_RANK}) ?({_SYMBOL})|({_SYMBOL})({_RANK})\b", _ANY_CASE)
# Within a sentence, "as" is a word and not the ace of spades.
_CARD = rf"(?<![\w'])(?!(?-i:[Aa]s) \w){_RANK}[SHDC]\b"

_VERBS = {
    "attack": "attack|throw(?: in)?|lead",
    "defend": "defend|beat|cover",
    "transfer": "transfer",
}
_ANY_VERB = "|".join(_VERBS.values())
_FILLER = r"(?:[ :(\[]+(?:with|using|it|the|my|a|an|card|trump|by|playing)\b)*[ :(\[]+"
_MOVE = re.compile(
    rf"\b(?P<verb>{_ANY_VERB}|play)(?:ing)?"
    rf"(?:(?: against)?{_FILLER}{_CARD}(?= with| using))?{_FILLER}"
    rf"(?P<cards>{_CARD}(?:(?:[ ,/]+(?:or|and|maybe|the|my)\b)*[ ,/]+{_CARD})*)"
    r"|\b(?P<word>take|pass|show)\b(?! (?:an?|into|you|some|that|how|care|advantage|stock)\b)",
    _ANY_CASE,
)
_LABEL = r"(?:move|answer|action|choice|decision)"
_IS = r"(?: ?[:=]| is\b(?: to\b)?:?)\s*([^\n]+)"
_FINAL = re.compile(rf"\bfinal {_LABEL}{_IS}", _ANY_CASE)
_LABELLED = re.compile(
    rf"(?:^[ #>-]*|[.!] |\b(?:my|best|chosen) ){_LABEL}{_IS}"
    rf"|\\boxed\{{([^\n]+)|<{_LABEL}>([^<]+)<",
    _ANY_CASE | re.M,
)
_RESOLVE = re.compile(
    r"(?:^|[.!,;:] |\b(?:so|therefore|thus) )"
    r"I(?:'ll| will| shall| must| should|(?:'m| am) going to)?"
    rf" ((?:choose|pick|go with|play|take|pass|show|{_ANY_VERB})\b[^\n.!;]*)",
    _ANY_CASE | re.M,
)
_STRESSED = re.compile(r"\*\*([^*\n]+)\*\*|```(?:\w*\n)?([^`]+)```|`([^`\n]+)`")
_REASON = re.compile(
    r"[.!;](?: |$)| [-\u2013\u2014] |[,(] ?not\b|"
    r"\b(?:because|since|instead of|rather than|(?:keep|sav)ing|which|to (?:keep|save|beat))\b",
    _ANY_CASE,
)
_DOUBT = re.compile(
    r"n't\b|\?|\b(?:not|cannot|never|avoid|if|unless|or|maybe|perhaps|could|might|would|bad|"
    r"actually|wait|alternatively)\b",
    _ANY_CASE,
)
_WAVERING = re.compile(r"^\W*or\b|\b(?:maybe|perhaps|actually|wait|alternatively)\b", _ANY_CASE)


def moves_in(reply: str, view: View) -> set[Move]:
    """The moves, legal or not, that `reply` may mean. Only a set of one is an answer."""
    thought = reply.rpartition("</think>")[2].partition("<think>")[0]
    marked = _with_plain_cards(thought[-_LONGEST:])
    text = re.sub(r" +", " ", re.sub(r"```\w*\n|[*_`\"\t\r]", " ", marked)).strip()
    text = re.sub(r" (?=[:.,])", "", text)
    for statements in (
        _spans(_FINAL, text),
        [*_json_answers(thought[-_LONGEST:]), *_spans(_LABELLED, text)],
        _last_lines(text),
        _undoubted(_RESOLVE, text, view),
        _undoubted(_STRESSED, marked, view),
    ):
        if found := {move for said in statements for move in _stated(said, view)}:
            return found | _second_thoughts(text, found, view)
    # In mere prose, a word such as "take" can stand in the way of a move, but is none itself.
    found = _named(text, view)
    is_sure = any(m["verb"] for m in _MOVE.finditer(text)) and not _DOUBT.search(text)
    return found if is_sure or len(found) > 1 else set()


def _with_plain_cards(text: str) -> str:
    text = re.sub("[\ufe0e\ufe0f\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
    text = _SPELLED.sub(lambda m: str(Card.parse(_RANKS.get(m[1].lower(), m[1]) + m[2])), text)
    text = _WITH_SYMBOL.sub(lambda m: str(Card.parse("".join(m.groups("")))), text)
    return re.sub(r"(?m)^ *\* ", "- ", text).replace("\u2019", "'")


def _spans(pattern: re.Pattern[str], text: str) -> list[str]:
    return ["".join(match.groups("")) for match in pattern.finditer(text)]


def _json_answers(text: str) -> Iterator[str]:
    for braces in re.findall(r"\{[^{}]*\}", text):
        with contextlib.suppress(ValueError, RecursionError):
            fields = {key.lower(): value for key, value in json.loads(braces).items()}
            keys = [key for key in fields if re.fullmatch(rf"(final_)?{_LABEL}|kind|type", key)]
            if said := [str(fields[key]) for key in (*keys, "card") if fields.get(key)]:
                yield _with_plain_cards(" ".join(said))


def _last_lines(text: str) -> Iterator[str]:
    """The lines or sentences at the end that are nothing but a move. A list's item is not."""
    lines = reversed(re.split(r"\n|(?<=[A-Za-z])[.!] ", text))
    for line in filter(None, (line.strip(" .!#>'[]") for line in lines)):
        if not (_MOVE.fullmatch(line) or re.fullmatch(f"(?:the )?{_CARD}", line, _ANY_CASE)):
            break
        yield line


def _undoubted(pattern: re.Pattern[str], text: str, view: View) -> list[str]:
    """What `pattern` finds, unless the last of it that names a move is hedged."""
    matches = [m for m in pattern.finditer(text) if _stated("".join(m.groups("")), view)]
    if matches:
        start = matches[-1].start(matches[-1].lastindex or 0)
        before, after = re.split(r"[.!,;:\n]", text[:start])[-1], text[start:].lstrip()
        if _DOUBT.search(before + _REASON.split(after.partition("\n")[0])[0]):
            return []
    return ["".join(match.groups("")) for match in matches]


def _second_thoughts(text: str, chosen: set[Move], view: View) -> set[Move]:
    """The moves that the reply wavers to, after it has last named those `chosen`."""
    found: set[Move] = set()
    for sentence in reversed(re.split(r"(?<=[.!?])\s|\n", text)):
        if (named := _named(sentence, view, bare_cards=True)) & chosen:
            break
        if _WAVERING.search(sentence):
            found |= named
    return found


def _stated(statement: str, view: View) -> set[Move]:
    """The moves of a statement, without the reasons that follow it. A card alone will do."""
    said = _REASON.split(statement.strip(" .!"))[0]
    if re.search(r"n't\b|\b(not|never)\b", said, _ANY_CASE):
        return set()
    return _named(said, view, bare_cards=True)


def _named(text: str, view: View, bare_cards: bool = False) -> set[Move]:
    found = set()
    for match in _MOVE.finditer(text):
        verb = (match["verb"] or "").lower()
        kind = next((k for k, verbs in _VERBS.items() if re.fullmatch(verbs, verb)), None)
        found |= _laying(match["cards"], kind, view) if verb else {Move(match["word"].lower())}
    if bare_cards and (not found or re.search(r"\bor\b", text, _ANY_CASE)):
        found |= _laying(_MOVE.sub("", text), None, view)
    return found


def _laying(text: str, kind: str | None, view: View) -> set[Move]:
    """The moves that lay the cards in `text`. With no `kind`, one card may defend or transfer."""
    found, on_table = set(), {card for pair in view.table for card in pair}
    for card in map(Card.parse, re.findall(_CARD, text, _ANY_CASE)):
        if kind:
            found.add(Move(kind, card))
        elif card not in on_table:
            usual = Move("defend" if view.seat == view.defender else "attack", card)
            found |= {move for move in view.legal_moves() if move.card == card} or {usual}
    return found
