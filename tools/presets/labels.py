"""Map sentences in other languages to Basque phone labels, using espeak-ng's G2P for each language.

The label "s|s`" matches either phone: these languages have one s where Basque has two.
"""

import re
import subprocess

_S_LABEL, _TS_LABEL = "s|s`", "ts|ts`"
_LABEL_BY_IPA = {
    **{phone: phone for phone in "aeioupbtdkfmnlx"},
    **{"ɛ": "e", "ɪ": "i", "ɔ": "o", "ʊ": "u|o", "ɐ": "a", "ɑ": "a", "ɒ": "o", "æ": "a|e", "ə": "a|e"},
    **{"ɨ": "e|i", "y": "i|u", "ø": "e|o", "w": "u", "j": "i|jj", "ʝ": "jj|L", "ʎ": "L|jj", "ɲ": "J"},
    **{"β": "b", "ð": "d", "ɣ": "g", "ɡ": "g", "v": "b", "ʋ": "b", "q": "k", "ŋ": "n", "h": ""},
    **{"s": _S_LABEL, "ss": _S_LABEL, "z": _S_LABEL, "θ": "T|s`", "ʃ": "S", "ɕ": "S", "ʒ": "Z", "ʑ": "Z"},
    **{"ts": _TS_LABEL, "dz": _TS_LABEL, "tʃ": "tS", "tɕ": "tS", "dʒ": "Z|jj", "dʑ": "Z|jj"},
    **{"ɾ": "r", "r": "r|rr", "ɹ": "r|rr", "ʁ": "rr|x"},
}
_LABEL_OVERRIDES_BY_LANGUAGE = {
    "es": {"r": "rr", "j": "i", "ʝ": "jj"},
    "es-419": {"r": "rr", "j": "i", "ʝ": "jj", "jj": "jj"},
    "ca": {"r": "rr", "ʊ": "u"},
    "it": {"ʊ": "u", "ʎ": "L"},
    # These phones differ between Brazilian and European Portuguese.
    "pt": {"ʃ": "S|s|s`", "ʒ": "Z|s", "t": "t|tS", "d": "d|Z|jj"},
}
_VOWELS = set("aeiou")


def predict_phone_labels(text: str, language: str) -> list[str] | None:
    """Return the Basque phone labels for `text`, or None if it has a phone with no Basque equivalent."""
    command = ["espeak-ng", "-q", "--ipa", "--sep=_", "-v", language]
    ipa = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    label_by_ipa = _LABEL_BY_IPA | _LABEL_OVERRIDES_BY_LANGUAGE.get(language, {})
    labels: list[str] = []
    for phone in re.findall(
        r"[^\s_]+", re.sub("[ˈˌːʲ\u0303\u032a-]", "", ipa.replace("ũ", "u").replace("õ", "o"))
    ):
        for symbol in [phone] if phone in label_by_ipa else phone:
            if symbol not in label_by_ipa:
                return None
            label = label_by_ipa[symbol]
            if labels and {label, labels[-1]} <= {"r", "rr", "r|rr"}:
                labels[-1] = "rr"
            elif label and labels[-1:] != [label]:  # A geminate or long vowel is one phone.
                labels.append(label)
    # The tap and the trill contrast only between vowels.
    return [
        "r|rr" if label == "r" and not _is_intervocalic(labels, index) else label
        for index, label in enumerate(labels)
    ]


def _is_intervocalic(labels: list[str], index: int) -> bool:
    return 0 < index < len(labels) - 1 and {labels[index - 1][0], labels[index + 1][0]} <= _VOWELS
