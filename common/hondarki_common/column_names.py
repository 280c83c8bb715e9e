"""The English, Basque and Spanish header names of each table column."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

MAX_TITLE_LINES = 30
"""The maximum number of lines above a header."""

_WESTERN_TEXT_NAMES = (
    "mendebaldekoa mendebaldeko mendebaldea mendebalekoa mendebalde mendebaldeko_euskara mendebaldeko_forma "
    "bizkaiera bizkaieraz bizkaitarra vizcaino occidental euskera_occidental euskera_vizcaino biscayan"
)
_STANDARD_TEXT_NAMES = (
    "batua batuaz batuan batu euskara_batua euskera_batua forma_batua estandarra estandar euskera_estandar "
    "forma_estandar"
)
_ALIASES_BY_COLUMN = {
    "word": "hitza hitzak hitz berba berbak palabra palabras forma formak vocablo",
    "lemma": "lema lemak lemas",
    "class": "kategoria kategoria_gramatikala klasea mota hitz_mota categoria categoria_gramatical clase "
    "clase_de_palabra tipo",
    "phones": "fonemak ahoskera fonemas fonos pronunciacion",
    "spelling": "grafia idazkera ortografia",
    "probability": "probabilitatea probabilidad",
    "rules": "arauak erregelak reglas",
    "western": f"{_WESTERN_TEXT_NAMES} euskalkia euskalkian euskalki dialektoa dialecto dialectal dialect "
    "forma_dialectal hizkera",
    "standard": _STANDARD_TEXT_NAMES,
    "id": "utterance_id utt_id identifikatzailea identifikadorea identificador",
    "audio": "path file file_name filename audio_file audio_path wav audioa audioak audio_fitxategia "
    "fitxategia fitxategi fitxategiak fitxategi_izena artxiboa grabazioa soinua archivo archivos "
    "archivo_de_audio nombre_de_archivo fichero fichero_de_audio grabacion ruta",
    "text": "sentence transcript transcription testua testu testuak transkripzioa transkripzio "
    f"transkribapena esaldia esaldiak texto transcripcion frase oracion standard {_STANDARD_TEXT_NAMES}",
    "dialect_text": "testu_dialektala euskalkiko_testua texto_dialectal texto_en_dialecto western "
    + _WESTERN_TEXT_NAMES,
    "speaker": "client_id speaker_id hizlaria hizlari hiztuna hiztun berriemailea informatzailea lekukoa "
    "hablante locutor locutora informante",
    "area": "eremua eskualdea zona",
    "town": "herria herri udalerria pueblo municipio localidad",
    "start": "start_time hasiera hasi hasiera_denbora inicio comienzo tiempo_de_inicio",
    "end": "end_time amaiera bukaera amaitu bukatu amaiera_denbora bukaera_denbora fin final tiempo_de_fin",
    "channel": "kanala canal",
}
NAMES_BY_COLUMN = {column: (column, *aliases.split()) for column, aliases in _ALIASES_BY_COLUMN.items()}
"""Normalized names, in order of precedence. A name may denote different columns in different tables."""

_KNOWN_NAMES = frozenset(name for names in NAMES_BY_COLUMN.values() for name in names)
_ACCENT_PATTERN = re.compile("[\u0300-\u036f]")
# A time unit other than seconds is not a comment: it changes the meaning of the cells.
_COMMENT_PATTERN = re.compile(r"_?\((?!mi?s|mil|min)[^()]*\)$|:$")


@lru_cache(maxsize=4_096)
def normalize_column_name(name: str) -> str:
    """Return `name` in lowercase, without accents or quotes, and with underscores between its words."""
    unaccented_name = _ACCENT_PATTERN.sub("", unicodedata.normalize("NFD", name))
    return "_".join(unaccented_name.strip().strip('"').casefold().replace("-", " ").split())


def is_column_name(name: str) -> bool:
    return normalize_column_name(name) in _KNOWN_NAMES


def find_column_indices(header: Sequence[str], column: str) -> list[int]:
    """Return the indices of the highest-precedence name of `column` in the normalized `header`.

    A name with a comment, such as "hasiera (s)", ranks below all plain names.
    """
    column_names = NAMES_BY_COLUMN.get(column) or (normalize_column_name(column),)
    uncommented_header = [_COMMENT_PATTERN.sub("", name) if name[-1:] in "):" else name for name in header]
    for header_names in (header, uncommented_header):
        if matches := set(header_names).intersection(column_names):
            best_name = min(matches, key=column_names.index)
            return [index for index, name in enumerate(header_names) if name == best_name]
    return []
