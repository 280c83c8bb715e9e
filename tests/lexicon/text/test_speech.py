import random
import shutil
import subprocess

import pytest

from hondarki_lexicon.text.escapes import PRAAT_TRIGRAPHS
from hondarki_lexicon.text.speech import (
    find_non_speech_spans,
    mask_non_speech,
    tokenize_speech,
    tokenize_spoken_words,
)
from hondarki_lexicon.text.tokenizer import tokenize_words

PREFIXES = [
    *(
        "A: ",
        "A:",
        "E1: ",
        "Ane: ",
        "ANE: ",
        "Miren Agirre: ",
        "J.M.: ",
        "Iñaki: ",
        "Joan: ",
        "Ama: ",
        "E.- ",
    ),
    *(
        "- A: ",
        ">> Jon: ",
        "**Ane:** ",
        "<b>Ane</b>: ",
        "Ane (82 urte): ",
        "Ane [00:12]: ",
        "*CHI:\t",
        "s1: ",
    ),
    *("SPEAKER_00: ", "[SPEAKER_00]: ", "(speaker 0) ", "Speaker 1: ", "Hizlaria 2: ", "1. hizlaria: "),
    *("Elkarrizketatzailea: ", "Entrevistadora: ", "Speaker 1  0:03\n", "<v Ane>", "<v.loud Ane Agirre>"),
    *(
        "[00:00:00.000 --> 00:00:02.000]   ",
        "00:00:00,500 --> 00:00:02,000\n",
        "00:01:23 ",
        "12:05 ",
        "(01:23) ",
    ),
    *(
        "0:00:01.000,0:00:03.000\n",
        "[0.00s -> 2.00s] ",
        "<|0.00|>",
        "00:01:23 Ane: ",
        "[00:12] A: ",
        "12:05\n",
    ),
    *("tape\t", "ane-1\tA: ", "ber-060-008 ", "spk1_17 ", "utt001 ", "@Begin\n", "WEBVTT\n\n", "{\\an8}"),
]
INFIXES = [
    *(
        "[barreak]",
        "[ez da ulertzen]",
        "((txakurra zaunkaka))",
        "(barreak)",
        "(Barrez)",
        "(risas)",
        "(laughs)",
    ),
    *(
        "(ez da ulertzen)",
        "*eztula*",
        "{noise}",
        "<noise>",
        "!SIL",
        "++UM++",
        "%ignore%",
        "(xxx)",
        "(0.5)",
        "xxx",
    ),
    *(
        "<i>",
        "</i>",
        '<font color="#ff0000">',
        "<br/>",
        "<!-- oharra -->",
        "&nbsp;",
        "#00:01:23-4#",
        "00:12:03",
    ),
]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_turn_prefix_is_not_speech(prefix):
    assert tokenize_spoken_words(f"{prefix}Egia esan.\n{prefix}Bai.") == ["egia", "esan", "bai"]


@pytest.mark.parametrize("infix", INFIXES)
def test_note_or_markup_is_not_speech(infix):
    assert tokenize_spoken_words(f"Egia {infix} esan") == ["egia", "esan"]


@pytest.mark.parametrize(
    "text",
    [
        *("Adibidez: etxea", "Alegia: Bilbo", "Bai: hori da", "Osagaiak: Arroza", "Helburua: biak"),
        *(
            "Eta esan zuen: Ane, etorri.",
            "Frantzian: Brest",
            "Bilbo (Bizkaia) handia da",
            "<<Kaixo>> esan zuen",
        ),
        *(
            "10:30ean etorri zen",
            "10:30 aldera etorri zen",
            "Gaur 10:30 aldera",
            "COVID-19 gaixotasuna",
            "ETB2 da",
        ),
        *("2024-03-08 eguna", "%20 igo da", "3 < 5 eta 7 > 2", "{ bai / ez }", "XXX. mendea", "(3,5) puntu"),
        *("etxea\t12", "Ikusi https://example.org orria", "Emaitza 2:1 izan zen"),
    ],
)
def test_ordinary_text_is_all_speech(text):
    assert tokenize_spoken_words(text) == tokenize_words(text)


def test_labels_inside_a_line_and_before_lowercase():
    assert tokenize_spoken_words("A: Bai. B: Ez. Ane: agian") == ["bai", "ez", "agian"]


def test_unknown_word_marker_is_a_token():
    assert tokenize_spoken_words("<s> bai <UNK> [unk] unk </s>") == ["bai", "<unk>", "<unk>", "unk"]


def test_span_kinds():
    text = "u_1\t00:00:05 Ane: <i>bai</i> [barreak]"
    assert [(text[start:end], kind) for start, end, kind in find_non_speech_spans(text)] == [
        *(("u_1", "id"), ("00:00:05", "timestamp"), ("Ane:", "label")),
        *(("<i>", "markup"), ("</i>", "markup"), ("[barreak]", "note")),
    ]


def test_escapes_are_decoded_with_offsets_into_the_input():
    text = "I\\n~aki \\?dqu\\e'? ba&ntilde;a"
    assert [(token.word, token.text, text[token.start : token.end]) for token in tokenize_speech(text)] == [
        ("iñaki", "Iñaki", "I\\n~aki"),
        ("qué", "qué", "qu\\e'"),
        ("baña", "baña", "ba&ntilde;a"),
    ]


@pytest.mark.skipif(not shutil.which("praat"), reason="praat is not installed")
def test_trigraphs_match_praat(tmp_path):
    script = tmp_path / "decode.praat"
    quoted_trigraphs = (trigraph.replace('"', '""') for trigraph in PRAAT_TRIGRAPHS)
    script.write_text(
        "".join(f'appendInfoLine: backslashTrigraphsToUnicode$ ("{text}")\n' for text in quoted_trigraphs)
    )
    output = subprocess.run(["praat", "--run", script], capture_output=True, text=True, check=True).stdout
    assert dict(zip(PRAAT_TRIGRAPHS, output.splitlines(), strict=True)) == PRAAT_TRIGRAPHS


def test_random_annotated_transcripts_keep_exactly_their_words():
    rng = random.Random(0)
    vocabulary = ["eztot", "baña", "etxien", "1936ko", "Bermeon", "ha", "e"]
    for _ in range(500):
        lines = [["Egia", *rng.choices(vocabulary, k=rng.randrange(6))] for _ in range(rng.randrange(1, 4))]
        text = "\n".join(
            rng.choice(PREFIXES)
            + " ".join(word + f" {rng.choice(INFIXES)}" * (rng.random() < 0.3) for word in words)
            for words in lines
        )
        assert [token.text for token in tokenize_speech(text)] == [word for line in lines for word in line], (
            text
        )
        assert len(mask_non_speech(text)) == len(text)
