"""Reads the ELAN Annotation Format (EAF)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from hondarki_asr.tiers.elan_media import (
    LinkedRecording,
    find_media_descriptor,
    get_time_origin_ms,
    list_linked_recordings,
)
from hondarki_asr.tiers.files import MAX_TIER_TIME_SECONDS, check_tier_count, read_tier_file_text
from hondarki_asr.tiers.types import Interval, Tier, TierRelation
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath

MAX_XML_DEPTH, MAX_XML_TAGS = 16, 6_000_000
_XML_PROLOG_PATTERN = re.compile(r"(?:<\?.*?\?>|<!--.*?-->|\s)*+", re.DOTALL)
_TIME_ORIGIN_PATTERN = re.compile(r"(?: *[-+]?[0-9]{1,10} *)?")
_UNKNOWN_PARTICIPANT = "***"
"""Occurs in files imported from FLEx texts that name no speaker."""
_ERROR_HINT = "Open it in ELAN and save it again."
_TimeSpan = tuple[float, float]


def extract_xml_prolog(text: str) -> str:
    """Return the XML declaration and comments that precede the root element."""
    return next(_XML_PROLOG_PATTERN.finditer(text))[0]


def parse_eaf(text: str, path: StrPath, preserve_comments: bool = False) -> Element:
    if text.startswith("<!DOCTYPE", len(extract_xml_prolog(text))):
        raise HondarkiError(f"an ELAN file has no DOCTYPE. {_ERROR_HINT}", path)
    if text.count("<") > MAX_XML_TAGS:
        raise HondarkiError(f"an ELAN file may have at most {MAX_XML_TAGS:,} XML tags. Split it.", path)
    builder = ElementTree.TreeBuilder(insert_comments=preserve_comments, insert_pis=preserve_comments)
    try:
        root = ElementTree.fromstring(text.lstrip(), ElementTree.XMLParser(target=builder))
    except ElementTree.ParseError as error:
        message = f"this is not an ELAN file ({error}). {_ERROR_HINT}"
        raise HondarkiError(message, path, error.position[0]) from None
    header = root.find("HEADER")
    if root.tag != "ANNOTATION_DOCUMENT" or header is None or root.find("TIME_ORDER") is None:
        raise HondarkiError(f"this is XML, but not an ELAN file. {_ERROR_HINT}", path)
    if (time_units := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise HondarkiError(f"its times are in '{time_units[:40]}'. Convert them to milliseconds.", path)
    for descriptor in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        if not _TIME_ORIGIN_PATTERN.fullmatch(time_origin := descriptor.get("TIME_ORIGIN", "")):
            raise HondarkiError(f"TIME_ORIGIN is '{time_origin[:40]}'. Write it in whole milliseconds.", path)
    if root.find("/".join("*" * MAX_XML_DEPTH)) is not None:
        raise HondarkiError(f"an ELAN file may nest at most {MAX_XML_DEPTH} deep. {_ERROR_HINT}", path)
    return root


def _read_eaf_root(path: StrPath) -> Element:
    return parse_eaf(read_tier_file_text(path), path)


def read_linked_recordings(path: Path) -> list[LinkedRecording]:
    """Return the media that the document at `path` links. Audio precedes video."""
    return list_linked_recordings(_read_eaf_root(path), path)


def find_linked_recording(path: Path) -> Path | None:
    return next((recording.path for recording in read_linked_recordings(path) if recording.path), None)


def read_time_origin_ms(path: Path, audio_path: Path | None) -> int:
    return get_time_origin_ms(find_media_descriptor(_read_eaf_root(path), audio_path))


def read_eaf(path: StrPath, audio_path: Path | None = None) -> list[Tier]:
    """Return every tier, with times relative to `audio_path`.

    Annotations without times subdivide their parent's interval.
    """
    root = _read_eaf_root(path)
    tier_name_counts = Counter(tier.get("TIER_ID") for tier in root.iterfind("TIER"))
    check_tier_count(tier_name_counts.total(), path)
    for name in (name for name, count in tier_name_counts.items() if count > 1):
        raise HondarkiError(f"two tiers are named '{name}', which ELAN does not allow. Rename one.", path)
    try:
        return _read_tiers(root, get_time_origin_ms(find_media_descriptor(root, audio_path)))
    except (KeyError, ValueError, RecursionError) as error:
        message = f"an annotation has a broken time or link ({str(error)[:80]}). {_ERROR_HINT}"
        raise HondarkiError(message, path) from None


def _convert_to_seconds(milliseconds: int) -> float:
    if abs(milliseconds) > 1000 * MAX_TIER_TIME_SECONDS:
        raise ValueError(f"time out of range: {milliseconds} ms")
    return milliseconds / 1000


def _read_tiers(root: Element, time_origin_ms: int) -> list[Tier]:
    seconds_by_slot = {
        slot.attrib["TIME_SLOT_ID"]: _convert_to_seconds(int(time_value) + time_origin_ms)
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
        if (time_value := slot.get("TIME_VALUE"))
    }
    tier_elements = {tier.attrib["TIER_ID"]: tier for tier in root.iterfind("TIER")}
    subdivision_type_ids = {
        element.get("LINGUISTIC_TYPE_ID")
        for element in root.iterfind("LINGUISTIC_TYPE[@CONSTRAINTS='Symbolic_Subdivision']")
    }
    spans: dict[str, _TimeSpan] = {}
    tiers: dict[str, Tier] = {}

    def read_tier(name: str) -> Tier:
        if name not in tiers:
            element, parent_name = tier_elements[name], tier_elements[name].get("PARENT_REF", "")
            parent_speaker = read_tier(parent_name).speaker if parent_name else ""
            spans.update(
                _iter_alignable_spans(element.findall("ANNOTATION/ALIGNABLE_ANNOTATION"), seconds_by_slot)
            )
            references = element.findall("ANNOTATION/REF_ANNOTATION")
            spans.update(_iter_reference_spans(references, spans))
            intervals = sorted(
                Interval(
                    *spans[annotation.attrib["ANNOTATION_ID"]], annotation.findtext("ANNOTATION_VALUE") or ""
                )
                for annotation in element.iterfind("ANNOTATION/*")
            )
            speaker = element.get("PARTICIPANT", "")
            tiers[name] = Tier(
                name,
                intervals,
                parent_speaker if speaker.strip() in ("", _UNKNOWN_PARTICIPANT) else speaker,
                parent_name,
                _infer_relation(references, element.get("LINGUISTIC_TYPE_REF") in subdivision_type_ids),
            )
        return tiers[name]

    return [read_tier(name) for name in tier_elements]


def _iter_alignable_spans(
    annotations: list[Element], seconds_by_slot: dict[str, float]
) -> Iterator[tuple[str, _TimeSpan]]:
    """Yield each annotation's id and span. Time slots without a value are linearly interpolated."""
    next_slots = {
        annotation.attrib["TIME_SLOT_REF1"]: annotation.attrib["TIME_SLOT_REF2"] for annotation in annotations
    }
    for first_slot in [slot for slot in next_slots if slot in seconds_by_slot]:
        slot_chain = [first_slot, next_slots[first_slot]]
        while slot_chain[-1] not in seconds_by_slot:
            slot_chain.append(next_slots.pop(slot_chain[-1]))
        step_seconds = (seconds_by_slot[slot_chain[-1]] - seconds_by_slot[first_slot]) / (len(slot_chain) - 1)
        seconds_by_slot.update(
            {
                slot: seconds_by_slot[first_slot] + index * step_seconds
                for index, slot in enumerate(slot_chain[1:-1], 1)
            }
        )
    for annotation in annotations:
        start = seconds_by_slot[annotation.attrib["TIME_SLOT_REF1"]]
        end = seconds_by_slot[annotation.attrib["TIME_SLOT_REF2"]]
        yield annotation.attrib["ANNOTATION_ID"], (start, end)


def _infer_relation(references: list[Element], is_declared_subdivision: bool) -> TierRelation:
    if not references:
        return "within"
    parent_count = len({reference.attrib["ANNOTATION_REF"] for reference in references})
    return "parts" if is_declared_subdivision or parent_count < len(references) else "same"


def _iter_reference_spans(
    annotations: list[Element], spans: dict[str, _TimeSpan]
) -> Iterator[tuple[str, _TimeSpan]]:
    previous_ids_by_parent: dict[str, dict[str, str]] = defaultdict(dict)
    for annotation in annotations:
        previous_ids = previous_ids_by_parent[annotation.attrib["ANNOTATION_REF"]]
        previous_ids[annotation.attrib["ANNOTATION_ID"]] = annotation.get("PREVIOUS_ANNOTATION", "")
    for parent_id, previous_ids in previous_ids_by_parent.items():
        (start, end), child_count = spans[parent_id], len(previous_ids)
        start_times = [start + (end - start) * index / child_count for index in range(child_count)]
        yield from zip(_sort_subdivisions(previous_ids), pairwise([*start_times, end]), strict=True)


def _sort_subdivisions(previous_ids: dict[str, str]) -> list[str]:
    """Return the keys in their own order, except that each follows the key that is its value.

    `PREVIOUS_ANNOTATION` is optional, so the links may be absent or form several chains.
    """
    next_ids: dict[str | None, list[str]] = defaultdict(list)
    for annotation_id, previous_id in reversed(previous_ids.items()):
        next_ids[previous_id if previous_id in previous_ids else None].append(annotation_id)
    sorted_ids, pending_ids = [], next_ids[None]
    while pending_ids:
        sorted_ids.append(pending_ids.pop())
        pending_ids += next_ids[sorted_ids[-1]]
    if cyclic_ids := previous_ids.keys() - sorted_ids:
        raise ValueError(f"PREVIOUS_ANNOTATION of '{min(cyclic_ids)}' leads to a cycle")
    return sorted_ids
