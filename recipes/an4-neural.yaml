# hondarki run an4-neural an4=DIRECTORY
# It needs the `neural` extra. With encoder=openai/whisper-small, only a head is trained.
description: English letters and numbers from CMU's AN4 corpus, recognised by a small CTC network.

settings:
  an4: ???      # a directory with train.tsv, test.tsv, an4.dic and an4.lm
  encoder: none
  epochs: 15
  seed: 0

stages:
  - name: training
    kind: train
    corpus: $an4/train.tsv
    lexicon: $an4/an4.dic
    settings: {kind: neural, encoder: $encoder, epochs: $epochs, seed: $seed}

  - name: ctc
    kind: recognise
    corpus: $an4/test.tsv
    model: $training/model
    lm: $an4/an4.lm
