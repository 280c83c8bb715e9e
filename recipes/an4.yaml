# hondarki run an4 an4=DIRECTORY
description: English letters and numbers from CMU's AN4 corpus, with its own dictionary and language model.

settings:
  an4: ???      # a directory with train.tsv, test.tsv, an4.dic and an4.lm
  seed: 0

stages:
  - name: training
    kind: train
    corpus: $an4/train.tsv
    lexicon: $an4/an4.dic
    settings: {seed: $seed}

  - name: hmm
    kind: recognise
    corpus: $an4/test.tsv
    model: $training/model
    lm: $an4/an4.lm
