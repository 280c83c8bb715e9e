"""Supported audio file suffixes and FFmpeg formats."""

# ruff: noqa: SIM905
HEADERLESS_FORMAT_BY_SUFFIX = {
    ".al": "alaw",
    ".alaw": "alaw",
    ".eua": "alaw",
    ".ul": "mulaw",
    ".ulaw": "mulaw",
    ".g722": "g722",
}
"""Mono telephony formats, identified only by the file suffix."""

AUDIO_SUFFIXES = frozenset(
    ".3g2 .3ga .3gp .3gpp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bw64 .bwf .caf .dif .divx "
    ".dss .dv .eac3 .f4a .f4v .flac .flv .m2p .m2t .m2ts .m4a .m4b .m4r .m4v .mka .mkv .mod .mov .mp2 .mp3 "
    ".mp4 .mpa .mpe .mpeg .mpg .mpga .mts .mxf .nist .oga .ogg .ogm .ogv .opus .qt .rf64 .snd .sph .spx .tod "
    ".trp .ts .vob .vro .w64 .wav .wave .weba .webm .wma .wmv .wv".split()
).union(HEADERLESS_FORMAT_BY_SUFFIX)

# Excludes all protocols, and playlists and other formats that reference external files or URLs.
FFMPEG_WHITELIST_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,alaw,amr,ape,asf,au,avi,caf,dss,dv,eac3,flac,flv,g722,matroska,mov,mp3,"
    "mpeg,mpegts,mulaw,mxf,nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
