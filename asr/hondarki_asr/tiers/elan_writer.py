"""Writes the ELAN Annotation Format (EAF).

New tiers are added to the existing document's XML tree, which preserves all its other content. pympi would
drop each annotation's links to controlled vocabularies and lexicons.
"""

import mimetypes
import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate, count
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from hondarki_asr.tiers.elan_media import (
    count_matching_components,
    find_media_descriptor,
    find_media_file,
    get_time_origin_ms,
    list_media_descriptors,
)
from hondarki_asr.tiers.elan_reader import extract_xml_prolog, parse_eaf, read_eaf
from hondarki_asr.tiers.files import read_tier_file_text
from hondarki_asr.tiers.types import Tier, allocate_tier_names
from hondarki_common.errors import warn_with_names
from hondarki_common.files import StrPath

_STEREOTYPE_BY_RELATION = {
    "within": "Included_In",
    "same": "Symbolic_Association",
    "parts": "Symbolic_Subdivision",
}
_SECTION_ORDER = (
    "LICENSE",
    "HEADER",
    "TIME_ORDER",
    "TIER",
    "LINGUISTIC_TYPE",
    "LOCALE",
    "LANGUAGE",
    "CONSTRAINT",
)
"""The element order that the EAF schema requires. Other elements follow these."""
_INVALID_XML_CHARACTER_PATTERN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY_EAF_TEMPLATE = """<ANNOTATION_DOCUMENT AUTHOR="" DATE="" FORMAT="3.0" VERSION="3.0"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds"/><TIME_ORDER/></ANNOTATION_DOCUMENT>"""


def _create_element(tag: str, **attributes: str) -> Element:
    return Element(
        tag,
        {
            key: _INVALID_XML_CHARACTER_PATTERN.sub("\ufffd", value)
            for key, value in attributes.items()
            if value
        },
    )


def _link_recording(root: Element, audio_path: Path, output_directory: Path | None) -> None:
    """Link `audio_path` relative to `output_directory`. An existing link keeps its URL and time origin."""
    descriptor = find_media_descriptor(root, audio_path)
    if descriptor is None or not count_matching_components(descriptor, audio_path):
        descriptor = _create_element(
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=unquote(audio_path.absolute().as_uri()),
            MIME_TYPE=mimetypes.guess_type(audio_path.name)[0] or "unknown",
            TIME_ORIGIN=str(get_time_origin_ms(descriptor) or ""),
        )
        header = root.findall("HEADER")[0]
        insertion_indices = (
            index for index, element in enumerate(header, 1) if element.tag == "MEDIA_DESCRIPTOR"
        )
        header.insert(max(insertion_indices, default=0), descriptor)
    _set_relative_url(descriptor, audio_path, output_directory)


def _set_relative_url(descriptor: Element, audio_path: Path, output_directory: Path | None) -> None:
    with suppress(ValueError):  # on another Windows drive
        if output_directory:
            relative_url = Path(os.path.relpath(audio_path, output_directory)).as_posix()
            relative_url = relative_url if relative_url.startswith("../") else f"./{relative_url}"
            descriptor.set("RELATIVE_MEDIA_URL", _INVALID_XML_CHARACTER_PATTERN.sub("\ufffd", relative_url))


def _find_next_id_number(root: Element, attribute: str) -> int:
    id_matches = (
        re.search(r"\d{1,15}$", element.attrib[attribute]) for element in root.iterfind(f".//*[@{attribute}]")
    )
    return 1 + max((int(id_match[0]) for id_match in id_matches if id_match), default=0)


def _declare_linguistic_type(root: Element, tier: Tier) -> str:
    type_id = f"hondarki-{tier.relation}" if tier.parent else "hondarki"
    stereotype = _STEREOTYPE_BY_RELATION[tier.relation] if tier.parent else ""
    if root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{type_id}']") is None:
        root.append(
            _create_element(
                "LINGUISTIC_TYPE",
                LINGUISTIC_TYPE_ID=type_id,
                TIME_ALIGNABLE="false" if stereotype.startswith("Symbolic") else "true",
                CONSTRAINTS=stereotype,
                GRAPHIC_REFERENCES="false",
            )
        )
    if stereotype and root.find(f"CONSTRAINT[@STEREOTYPE='{stereotype}']") is None:
        root.append(
            _create_element("CONSTRAINT", STEREOTYPE=stereotype, DESCRIPTION=stereotype.replace("_", " "))
        )
    return type_id


def _sort_time_slots(slots: list[Element]) -> list[Element]:
    """Sort `slots` by time. A slot without a value stays after its predecessor."""
    time_values = (slot.get("TIME_VALUE") if slot.tag == "TIME_SLOT" else None for slot in slots)
    times_ms = list(
        accumulate(time_values, lambda previous_ms, value: int(value) if value else previous_ms, initial=0)
    )[1:]
    return [
        slot for _, slot in sorted(zip(times_ms, slots, strict=True), key=lambda timed_slot: timed_slot[0])
    ]


def _omit_intervals_before_origin(tiers: Sequence[Tier], time_origin_ms: int) -> list[Tier]:
    """Remove and list the intervals that end before ELAN's timeline starts: its times are unsigned."""
    retained_tiers, omitted_descriptions = [], []
    for tier in tiers:
        retained_intervals = []
        for interval in tier.intervals:
            if round(interval.end * 1000) > time_origin_ms:
                retained_intervals.append(interval)
            elif not tier.parent:
                omitted_descriptions.append(
                    f"{interval.start:.2f} to {interval.end:.2f} s '{interval.label}' ({tier.name})"
                )
        retained_tiers.append(tier._replace(intervals=retained_intervals))
    warn_with_names(
        f"The ELAN file's time origin is at {time_origin_ms / 1000} s of the recording. "
        "Speech before it cannot be stored, and is omitted",
        omitted_descriptions,
    )
    return retained_tiers


def format_eaf(
    tiers: Sequence[Tier],
    audio_path: Path | None = None,
    base_document_path: StrPath | None = None,
    output_directory: Path | None = None,
) -> str:
    """Return an EAF document with `tiers` appended to the content of `base_document_path`, if given.

    Times are relative to `audio_path`. Relative media URLs are computed from `output_directory`.
    """
    if base_document_path:
        read_eaf(base_document_path, audio_path)
        root = parse_eaf(
            text := read_tier_file_text(base_document_path, use_nfc=False),
            base_document_path,
            preserve_comments=True,
        )
        prolog = re.sub(r"<\?xml\s.*?\?>", "", extract_xml_prolog(text), count=1, flags=re.DOTALL).lstrip()
        media_paths = {
            descriptor: find_media_file(descriptor, Path(base_document_path))
            for descriptor in list_media_descriptors(root)
        }
    else:
        root, prolog, media_paths = ElementTree.fromstring(_EMPTY_EAF_TEMPLATE), "", {}
        root.set("DATE", datetime.now().astimezone().isoformat(timespec="seconds"))
    if audio_path:
        _link_recording(root, audio_path, output_directory)
    time_origin_ms = get_time_origin_ms(find_media_descriptor(root, audio_path))
    for descriptor, media_path in media_paths.items():
        if media_path:
            _set_relative_url(descriptor, media_path, output_directory)
    tier_ids = allocate_tier_names(
        [tier.name for tier in tiers], {tier_element.get("TIER_ID", "") for tier_element in root.iter("TIER")}
    )
    annotation_numbers = count(_find_next_id_number(root, "ANNOTATION_ID"))
    slot_numbers = count(_find_next_id_number(root, "TIME_SLOT_ID"))
    pending_slots: list[tuple[int, Element, str]] = []
    written_tiers: dict[str, tuple[list[float], list[str]]] = {}
    for tier in _omit_intervals_before_origin(tiers, time_origin_ms):
        tier_element = _create_element(
            "TIER",
            TIER_ID=tier_ids[tier.name],
            LINGUISTIC_TYPE_REF=_declare_linguistic_type(root, tier),
            PARTICIPANT=tier.speaker,
            PARENT_REF=tier.parent and tier_ids[tier.parent],
        )
        root.append(tier_element)
        annotation_ids = [f"a{next(annotation_numbers)}" for _ in tier.intervals]
        written_tiers[tier.name] = [interval.start for interval in tier.intervals], annotation_ids
        last_child_ids: dict[str, str] = {}
        for annotation_id, (start, end, label) in zip(annotation_ids, tier.intervals, strict=True):
            if tier.parent and tier.relation != "within":
                parent_starts, parent_ids = written_tiers[tier.parent]
                parent_id = parent_ids[max(bisect_right(parent_starts, (start + end) / 2) - 1, 0)]
                previous_id, last_child_ids[parent_id] = last_child_ids.get(parent_id, ""), annotation_id
                annotation = _create_element(
                    "REF_ANNOTATION",
                    ANNOTATION_ID=annotation_id,
                    ANNOTATION_REF=parent_id,
                    PREVIOUS_ANNOTATION=previous_id,
                )
            else:
                annotation = _create_element("ALIGNABLE_ANNOTATION", ANNOTATION_ID=annotation_id)
                for seconds, slot_attribute in ((start, "TIME_SLOT_REF1"), (end, "TIME_SLOT_REF2")):
                    pending_slots.append(
                        (max(round(seconds * 1000) - time_origin_ms, 0), annotation, slot_attribute)
                    )
            ElementTree.SubElement(annotation, "ANNOTATION_VALUE").text = _INVALID_XML_CHARACTER_PATTERN.sub(
                "\ufffd", label
            )
            ElementTree.SubElement(tier_element, "ANNOTATION").append(annotation)

    time_order = root.findall("TIME_ORDER")[0]
    for time_ms, annotation, slot_attribute in sorted(pending_slots, key=lambda slot: slot[0]):
        annotation.set(slot_attribute, slot_id := f"ts{next(slot_numbers)}")
        ElementTree.SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=slot_id, TIME_VALUE=str(time_ms))
    time_order[:] = _sort_time_slots(list(time_order))
    for id_property in root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        id_property.text = str(next(annotation_numbers) - 1)
    root[:] = sorted(root, key=lambda section: (*_SECTION_ORDER, section.tag).index(section.tag))
    ElementTree.indent(root, "    ")
    body = ElementTree.tostring(root, encoding="unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{prolog}{body}\n'
