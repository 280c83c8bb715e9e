"""Normalization of western text to standard Basque, and estimation of a variety from parallel text."""

import unicodedata
from collections.abc import Callable
from functools import partial
from itertools import accumulate, compress, groupby

import yaml

from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_common.files import StrPath, check_writable, write_text
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_common.processes import map_in_processes, resolve_process_count
from hondarki_common.tables import read_table
from hondarki_lexicon.dialect import estimation
from hondarki_lexicon.dialect.config import OTHER_AREA, STANDARD_AREA, WESTERN_AREA_GROUP
from hondarki_lexicon.normalizer import Normalizer, load_normalizer
from hondarki_lexicon.phonology.rules import FORMAT_VERSION
from hondarki_lexicon.text.speech import tokenize_speech_with_separators, tokenize_spoken_words

_MIN_CHARACTERS_PER_PROCESS = 50_000
"""Below this character count, process start-up costs more than it saves."""
_BATCH_CHARACTER_COUNT = 10_000


@disable_garbage_collection()
def normalize(
    text: str,
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    *,
    rules: StrPath | None = None,
    lemmas: StrPath | None = None,
    lm: StrPath | None = None,
    synonyms: bool = False,
    jobs: int | None = 1,
) -> str:
    """Convert western `text` to standard Basque, line by line.

    Case, punctuation, names, unknown words, Spanish, speaker labels, notes and markup are preserved. `rules`
    and `lemmas` are files that extend the bundled ones. `lm` is an ARPA model of standard text. `synonyms`
    also replaces western words with their commoner synonyms: ume with haur. A long text is distributed over
    `jobs` processes; None uses one process per core.
    """
    batches = _batch_lines(unicodedata.normalize("NFC", text).split("\n"))
    process_count = min(resolve_process_count(jobs), len(text) // _MIN_CHARACTERS_PER_PROCESS)
    create_normalizer = partial(
        _create_batch_normalizer, partial(load_normalizer, area, town, rules, lemmas, lm, synonyms)
    )
    return "\n".join(map_in_processes(create_normalizer, batches, process_count, "Normalizing"))


def _batch_lines(lines: list[str]) -> list[list[str]]:
    line_offsets = accumulate(map(len, lines), initial=0)
    groups = groupby(
        zip(line_offsets, lines, strict=False),
        key=lambda offset_and_line: offset_and_line[0] // _BATCH_CHARACTER_COUNT,
    )
    return [[line for _, line in group] for _, group in groups]


def _create_batch_normalizer(load: Callable[[], Normalizer]) -> Callable[[list[str]], str]:
    normalizer = load()
    return lambda lines: "\n".join(map(normalizer.normalize_line, lines))


def learn(
    pairs: StrPath,
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    *,
    name: str = "learned",
    lemmas: StrPath | None = None,
    out: StrPath | None = None,
) -> str:
    """Estimate a variety from a table of `western` and `standard` sentences or words.

    Returns YAML for the `rules` option. Anything unattested in `pairs` is inherited from `area` or `town`.
    """
    if not name.strip() or name.strip().casefold() == STANDARD_AREA:
        raise HondarkiError(f"a variety cannot be named '{name}'. Choose another name.")
    check_writable(out)
    with protect_inputs(out):
        normalizer = load_normalizer(area, town, lemmas_path=lemmas)
        table = read_table(pairs, ["western", "standard"])
    tokenized_pairs = []
    for line_number, row in table:
        if not (row["western"] and row["standard"]):
            empty_column = "standard" if row["western"] else "western"
            raise HondarkiError(
                f"the '{empty_column}' cell is empty. Fill it, or remove the row.", pairs, line_number
            )
        tokenized_pairs.append(_tokenize_pair(row["western"], row["standard"], normalizer))
    estimate = estimation.estimate_dialect_parameters(tokenized_pairs, normalizer.analyzer)
    if not estimate.pair_count:
        raise HondarkiError("there are no pairs of words to learn from. Add rows under the header.", pairs)
    logger.info(
        "%d pairs of words, of which the bundled rules explain %d.",
        estimate.pair_count,
        estimate.derivable_pair_count,
    )
    warn_with_names("Skipped as paraphrases", estimate.unmatched_pairs)
    base_variety = town or (OTHER_AREA if area.casefold() == WESTERN_AREA_GROUP else area)
    header = {
        "format": FORMAT_VERSION,
        "name": name,
        "base": base_variety,
        "source": f"learned from {estimate.pair_count} pairs",
    }
    yaml_text = yaml.safe_dump(
        header | {"weights": estimate.rule_weights}, allow_unicode=True, sort_keys=False
    )
    yaml_text += yaml.safe_dump(
        {"words": estimate.lemma_variants, "forms": estimate.form_variants},
        allow_unicode=True,
        sort_keys=False,
        default_flow_style=None,
    )
    if out is not None:
        write_text(out, yaml_text)
    return yaml_text


def _tokenize_pair(western_text: str, standard_text: str, normalizer: Normalizer) -> estimation.SentencePair:
    tokens, separators = tokenize_speech_with_separators(western_text)
    western_words = [token.word for token in tokens]
    spanish_mask = normalizer.spanish_detector.find_spanish_tokens(tokens, separators)
    return estimation.SentencePair(
        western_words, tokenize_spoken_words(standard_text), frozenset(compress(western_words, spanish_mask))
    )
