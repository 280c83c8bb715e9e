"""The stage that prepares a standard and a dialect corpus for the stem + ending experiment."""

import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import Field

from hondarki.experiments.stages.base import CorpusField, InputPathField, Stage, StageContext
from hondarki_asr.corpus import Utterance, read_corpus, write_corpus
from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_common.files import write_text
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.formats import write_dictionary
from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.text.tokenizer import tokenize_words
from hondarki_lexicon.text.word_lists import read_word_list


class PrepareStudyStage(Stage):
    """Writes the corpora `train`, `control`, `test` and `adaptation`, and the systems' vocabularies.

    Without `control`, a tenth of the standard speakers are held out for it; without `adaptation`, a fifth of
    the dialect recordings; without `words`, the vocabulary is the test's.
    """

    standard: CorpusField
    dialect: CorpusField
    control: CorpusField | None = None
    adaptation: CorpusField | None = None
    words: InputPathField | None = None
    seed: int = Field(0, ge=0)

    def run(self, output_directory: Path, context: StageContext) -> None:
        rng = random.Random(self.seed)
        load_corpus = partial(read_corpus, allow_commands=context.allow_commands)
        train_corpus, test_corpus = (
            load_corpus(self.standard),
            _select_dialect_utterances(load_corpus(self.dialect), self.dialect),
        )
        if self.control:
            control_corpus = _select_single_word_utterances(
                load_corpus(self.control), self.control, lambda utterance: [utterance.text]
            )
        else:
            train_corpus, control_corpus = _split_held_out_speakers(train_corpus, self.standard, rng)
        if self.adaptation:
            adaptation_corpus = load_corpus(self.adaptation)
        elif len(test_corpus) < 2:
            raise HondarkiError(
                "one recording cannot serve both to adapt and to test. Add more.", self.dialect
            )
        else:
            held_out_utterances = set(rng.sample(test_corpus, max(len(test_corpus) // 5, 1)))
            adaptation_corpus = [utterance for utterance in test_corpus if utterance in held_out_utterances]
            test_corpus = [utterance for utterance in test_corpus if utterance not in held_out_utterances]
        _check_train_test_overlap([*train_corpus, *adaptation_corpus], [*test_corpus, *control_corpus])
        # Retraining aligns the spoken form, so the dialect spelling is the transcript.
        adaptation_corpus = [
            replace(utterance, text=utterance.dialect_text or utterance.text, dialect_text="", area="")
            for utterance in adaptation_corpus
        ]
        corpora = {
            "train": train_corpus,
            "control": control_corpus,
            "test": test_corpus,
            "adaptation": adaptation_corpus,
        }
        for corpus_name, corpus in corpora.items():
            write_corpus(output_directory / f"{corpus_name}.tsv", corpus)

        lines_by_word = _read_word_list_lines(self.words) if self.words else {}
        if lines_by_word:
            warn_with_names(
                "Test words outside the vocabulary",
                sorted(_collect_vocabulary(test_corpus) - lines_by_word.keys()),
            )
        vocabulary = lines_by_word or {word: word for word in sorted(_collect_vocabulary(test_corpus))}
        _write_lines(output_directory / "words.txt", vocabulary.values())
        _write_lines(
            output_directory / "control-words.txt",
            sorted(_collect_vocabulary(control_corpus).union(vocabulary)),
        )
        write_dictionary(
            _build_attested_lexicon(vocabulary, test_corpus), "tsv", output_directory / "dialect-words.tsv"
        )


def _select_dialect_utterances(corpus: list[Utterance], corpus_path: Path) -> list[Utterance]:
    if not any(utterance.dialect_text for utterance in corpus):
        raise HondarkiError(
            "the dialect corpus needs a dialect_text column, with the spoken form.", corpus_path
        )
    return _select_single_word_utterances(
        corpus, corpus_path, lambda utterance: [utterance.text, utterance.dialect_text]
    )


def _select_single_word_utterances(
    corpus: list[Utterance], corpus_path: Path, get_texts: Callable[[Utterance], list[str]]
) -> list[Utterance]:
    g2p_converter = create_g2p_converter()
    is_usable_by_id = {
        utterance.id: all(
            len(words := tokenize_words(text)) == 1 and g2p_converter.can_pronounce(words[0])
            for text in get_texts(utterance)
        )
        for utterance in corpus
    }
    if not any(is_usable_by_id.values()):
        raise HondarkiError(
            "this experiment is on isolated words, and no recording here is one word.", corpus_path
        )
    skipped_ids = [utterance_id for utterance_id, is_usable in is_usable_by_id.items() if not is_usable]
    warn_with_names(
        f"Recordings in {corpus_path.name} whose texts are not one word in letters, skipped", skipped_ids
    )
    return [utterance for utterance in corpus if is_usable_by_id[utterance.id]]


def _split_held_out_speakers(
    corpus: list[Utterance], corpus_path: Path, rng: random.Random
) -> tuple[list[Utterance], list[Utterance]]:
    speakers = sorted({utterance.speaker for utterance in corpus if len(tokenize_words(utterance.text)) == 1})
    if len(speakers) < 2:
        raise HondarkiError(
            "the control needs isolated words by two speakers. Add control=CORPUS.", corpus_path
        )
    held_out_speakers = set(rng.sample(speakers, max(len(speakers) // 10, 1)))
    logger.info("Speakers held out for the control: %d", len(held_out_speakers))
    control_corpus = _select_single_word_utterances(
        [utterance for utterance in corpus if utterance.speaker in held_out_speakers],
        corpus_path,
        lambda utterance: [utterance.text],
    )
    return [utterance for utterance in corpus if utterance.speaker not in held_out_speakers], control_corpus


def _check_train_test_overlap(train_utterances: list[Utterance], test_utterances: list[Utterance]) -> None:
    def get_segment_key(utterance: Utterance) -> tuple[object, ...]:
        if utterance.audio is None:
            raise HondarkiError(
                f"'{utterance.id}' has no audio file, which this experiment needs. Give its path."
            )
        return os.path.realpath(utterance.audio), utterance.start or 0, utterance.end, utterance.channel

    train_keys = set(map(get_segment_key, train_utterances))
    if overlapping_utterances := [
        utterance for utterance in test_utterances if get_segment_key(utterance) in train_keys
    ]:
        message = (
            f"'{overlapping_utterances[0].id}' would be both trained on and tested "
            f"({len(overlapping_utterances)} in all). Use disjoint corpora."
        )
        raise HondarkiError(message, overlapping_utterances[0].audio)


def _collect_vocabulary(corpus: Iterable[Utterance]) -> set[str]:
    return {word for utterance in corpus for word in tokenize_words(utterance.text)}


def _read_word_list_lines(path: Path) -> dict[str, str]:
    """Map each word to its word list line, including its lemma and class if present."""
    return {
        entry.word.lower(): "\t".join([entry.word.lower(), *entry[1:]]).rstrip()
        for entry in read_word_list(path)
    }


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def _build_attested_lexicon(vocabulary: Iterable[str], test_utterances: list[Utterance]) -> Lexicon:
    """Build the ceiling system's lexicon: the test set's dialect forms, else the word's standard form."""
    spellings_by_word = defaultdict(set)
    for utterance in test_utterances:
        spellings_by_word[tokenize_words(utterance.text)[0]].add(tokenize_words(utterance.dialect_text)[0])
    g2p_converter = create_g2p_converter()
    lexicon: Lexicon = {}
    for word in filter(g2p_converter.can_pronounce, vocabulary):
        spellings = sorted(spellings_by_word.get(word) or [word])
        variants = [
            Variant(word, pronunciation.phones, pronunciation.probability / len(spellings), spelling)
            for spelling, pronunciations in zip(
                spellings, g2p_converter.generate_pronunciations(spellings), strict=True
            )
            for pronunciation in pronunciations
        ]
        lexicon[word] = sorted(variants, key=lambda variant: -variant.probability)
    return lexicon
