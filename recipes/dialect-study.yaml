# hondarki run dialect-study standard_corpus=speechdat.tsv dialect_corpus=bizkaifon.tsv
description: >-
  The stem + ending experiment of Odriozola and others. Models are trained on standard Basque, hear isolated
  words in western Basque, and must give the standard word. The speaker's area is not told to them.

settings:
  standard_corpus: ???
  dialect_corpus: ???       # isolated words, with the standard form in text and what was said in dialect_text
  control_corpus:           # standard isolated words; by default, a tenth of the standard speakers
  adaptation_corpus:        # by default, a fifth of the dialect recordings
  words:                    # by default, the test's own
  rate: 8000
  stage: tri                # the paper's triphones; lda and sat go further
  leaves:                   # by default these two follow from the amount of speech
  gaussians:
  gaussians_per_state: 32
  seed: 0

stages:
  - name: study
    kind: prepare_study
    standard: $standard_corpus
    dialect: $dialect_corpus
    control: $control_corpus
    adaptation: $adaptation_corpus
    words: $words
    seed: $seed

  - name: training
    kind: train
    corpus: $study/train.tsv
    area: standard
    settings:
      sample_rate: $rate
      stage: $stage
      leaves: $leaves
      gaussians: $gaussians
      gaussians_per_state: $gaussians_per_state
      seed: $seed

  # Standard speech, standard lexicon.
  - name: control
    kind: recognise
    corpus: $study/control.tsv
    model: $training/model
    words: $study/control-words.txt
    area: standard
    adapt: false

  # The baseline: dialect speech, standard lexicon.
  - name: standard
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    area: standard
    adapt: false

  # The ceiling: the test's own dialect forms as the dictionary.
  - name: dialect_words
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    lexicon: $study/dialect-words.tsv
    adapt: false

  # The paper's rules for all eight areas: the article, borrowed participles, z as s, and palatalisation.
  - name: paper_lexicon
    kind: dictionary
    words: $study/words.txt
    paper: true

  - name: stems_endings_no_context
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    lexicon: $paper_lexicon/dictionary.tsv
    joint_context: false
    adapt: false

  - name: stems_endings
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    lexicon: $paper_lexicon/dictionary.tsv
    adapt: false

  # Beyond the paper: a second pass that infers each speaker's area and favours its forms.
  - name: stems_endings_two_pass
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    lexicon: $paper_lexicon/dictionary.tsv

  # What `hondarki transcribe --words` does: every bundled western rule, and the second pass.
  - name: all_rules_two_pass
    kind: recognise
    corpus: $study/test.tsv
    model: $training/model
    words: $study/words.txt
    area: western

  - name: retraining
    kind: adapt
    method: retrain
    corpus: $study/adaptation.tsv
    area: standard   # its text is already in dialect spelling
    model: $training/model

  - name: adapted
    kind: recognise
    corpus: $study/test.tsv
    model: $retraining/model
    words: $study/words.txt
    lexicon: $study/dialect-words.tsv
    adapt: false

gap: {baseline: standard, ceiling: dialect_words}

compare:
  - [standard, stems_endings]
  - [standard, stems_endings_no_context]
  - [standard, stems_endings_two_pass]
  - [standard, all_rules_two_pass]
  - [stems_endings_no_context, stems_endings]
  - [dialect_words, adapted]

published:
  source: >-
    Odriozola, Navas, Sanchez, Luengo, Saratxaga, Sainz and Hernaez, on real speech (SpeechDat_eu and Bizkaifon).
    Their adapted system was re-trained on the test's own audio; ours is not.
  wer:
    control: 17.20
    standard: 46.27
    dialect_words: 23.14
    stems_endings_no_context: 39.77
    stems_endings: 28.82
    adapted: 2.66
