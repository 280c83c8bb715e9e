"""The kinds of stage that a recipe can list. To add one, subclass `Stage` and register it in KINDS."""

from importlib import import_module

from hondarki.experiments.stages.base import Stage

KINDS = {
    "synthesise": "hondarki.experiments.stages.corpora:SynthesizeStage",
    "synthesise_dialect": "hondarki.experiments.stages.corpora:SynthesizeDialectStage",
    "prepare_study": "hondarki.experiments.stages.study:PrepareStudyStage",
    "word_loop": "hondarki.experiments.stages.lexicon:WordLoopStage",
    "dictionary": "hondarki.experiments.stages.lexicon:DictionaryStage",
    "train": "hondarki.experiments.stages.training:TrainStage",
    "adapt": "hondarki.experiments.stages.training:AdaptStage",
    "recognise": "hondarki.experiments.stages.systems:RecognizeStage",
    "transcripts": "hondarki.experiments.stages.systems:TranscriptsStage",
}


def load_stage_class(kind: str) -> type[Stage]:
    module_name, class_name = KINDS[kind].split(":")
    return getattr(import_module(module_name), class_name)
