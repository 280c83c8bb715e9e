# python tools/presets/build.py DATA WORK_DIRECTORY [accurate|fast]
# Requires the Debian packages listed in data/models/NOTICE.md. An interrupted run resumes from its checkpoint.

speech:
  # `spoiled` is the fraction of clips augmented with random speed, reverberation, channel response and noise.
  real:
    sources: [common_voice:es, common_voice:ca, common_voice:it, common_voice:eo, common_voice:ia,
              common_voice:id, common_voice:fi, common_voice:pt]
  festival: {sources: [festival], minutes_each: 35, spoiled: 0.75}
  espeak: {sources: [espeak], minutes_each: 25, spoiled: 0.75}
  no_speech: {sources: [no_speech], minutes_each: 2.5, spoiled: 0.5}
  prompts: {sources: [asterisk:es, asterisk:it], minutes_each: 7, spoiled: 0.6}
  real_spoiled:
    sources: [common_voice:es, common_voice:ca, common_voice:it, common_voice:eo, common_voice:ia]
    spoiled: 1

presets:
  fast:
    speech: [real, festival, espeak, no_speech, prompts, real_spoiled]
    design: {encoder: openai/whisper-small, layers: [6, 8, 10, 12]}
    dropout: 0.2
    fitting: {epochs: 4}
    tuning: {blank_penalty: 1.5, confused_share: 0.2, neighbour_share: 0.02}
    search: {lm_weight: 0.9, beam: 14.0, dialect_penalty: 3.0}
  accurate:
    speech: [real, festival, espeak, no_speech]
    design: {encoder: openai/whisper-large-v3-turbo, layers: [20, 24, 28, 32]}
    dropout: 0.2
    fitting: {epochs: 8}
    tuning: {blank_penalty: 1.5, confused_share: 0.2, neighbour_share: 0.02, second_opinion: 0.35}
    search: {lm_weight: 0.9, beam: 14.0, dialect_penalty: 3.0}
