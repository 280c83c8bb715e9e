import json
import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import hondarki
from hondarki import HondarkiError
from hondarki.experiments import fingerprints, report, run_directory
from hondarki.experiments.recipes import list_bundled_recipes, parse_override, read_recipe
from hondarki.experiments.stages import KINDS
from hondarki.experiments.stages.base import CorpusField, InputPathField, Stage
from hondarki.experiments.stages.systems import TRANSCRIPT_FILENAME, System
from hondarki_common import files
from hondarki_common.errors import logger
from hondarki_common.files import write_atomically
from tests.fixtures.damage import DAMAGE_KINDS, damage_file
from tests.support import TEXT_FILE_VARIANTS, fuzz_file, iter_mutations

RECIPE = """\
description: A <b>toy</b>
settings:
  corpus: corpus.tsv
  word: bai
  times: 1
stages:
  - {name: choice, kind: choose, word: $word, times: $times}
  - {name: first, kind: guess, corpus: $corpus, answer: $choice/answer.txt}
  - {name: second, kind: guess, corpus: $corpus, answer: answer.txt}
compare: [[first, second]]
"""


class WriteAnswerStage(Stage):
    word: str
    times: int = 1

    def run(self, output_directory, context):
        logger.warning("chose %s", self.word)
        (output_directory / "answer.txt").write_text(" ".join([self.word.lower()] * self.times))


class ConstantSystem(System):
    corpus: CorpusField
    answer: InputPathField

    def generate_hypotheses(self, references, output_directory, context):
        answer = self.answer.read_text()
        (output_directory / "half.txt").touch()
        if answer == "stop" and not context.checkpoint_directory.exists():
            context.checkpoint_directory.mkdir(parents=True)
            raise KeyboardInterrupt
        return dict.fromkeys(references.utterance_ids, answer)


@pytest.fixture
def toy_recipe(tmp_path, monkeypatch):
    """Return the recipe's `directory`, which is not the working directory, and a `run_recipe` function."""
    monkeypatch.setitem(
        sys.modules,
        "toy_stages",
        SimpleNamespace(WriteAnswerStage=WriteAnswerStage, ConstantSystem=ConstantSystem),
    )
    monkeypatch.setitem(KINDS, "choose", "toy_stages:WriteAnswerStage")
    monkeypatch.setitem(KINDS, "guess", "toy_stages:ConstantSystem")
    monkeypatch.setattr(fingerprints, "get_bundled_path", lambda: tmp_path / "no data")
    monkeypatch.chdir(tmp_path)
    recipe_directory = tmp_path / "my recipes"
    recipe_directory.mkdir()
    rows = [
        "a\ta.wav\tbai\t<script>x\t$\\frac$",
        "b\tb.wav\tez\tjon\tB",
        "c\tc.wav\tbai\tjon\tB",
        "d\td.wav\tbai\tjon\tB",
    ]
    (recipe_directory / "corpus.tsv").write_text("\n".join(["id\taudio\ttext\tspeaker\tarea", *rows]))
    (recipe_directory / "answer.txt").write_text("ez")
    (recipe_directory / "a.wav").write_text("sound")
    (recipe_directory / "toy.yaml").write_text(RECIPE)
    return SimpleNamespace(
        directory=recipe_directory,
        run_recipe=lambda *args, **kwargs: hondarki.run(recipe_directory / "toy.yaml", *args, **kwargs),
    )


def get_executed_stages(results):
    return [stage.name for stage in results.stages if not stage.reused]


def test_run_writes_results_transcripts_and_escaped_report(toy_recipe):
    toy_recipe.run_recipe()
    output_directory = Path("runs/toy")
    results = json.loads((output_directory / "results.json").read_text())
    assert {name: score["wer"] for name, score in results["systems"].items()} == {"first": 25, "second": 75}
    assert results["comparisons"][0]["difference"] == 50
    assert hondarki.score(output_directory / "reference.txt", output_directory / "second.txt").wer == 75
    report_html = (output_directory / "report.html").read_text()
    assert "<script" not in report_html
    assert "&lt;script&gt;x" in report_html
    assert "A &lt;b&gt;toy" in report_html
    assert {url[:18] for url in re.findall(r'(?:src|href)="(.*?)"', report_html)} == {"data:image/svg+xml"}


def test_rerun_executes_only_stages_with_changed_inputs(toy_recipe, caplog):
    assert get_executed_stages(toy_recipe.run_recipe()) == ["choice", "first", "second"]
    caplog.clear()
    (toy_recipe.directory / "answer.txt").touch()
    assert get_executed_stages(toy_recipe.run_recipe(jobs=1)) == []
    assert "chose bai" in caplog.text
    assert get_executed_stages(toy_recipe.run_recipe("word=BAI")) == ["choice"]
    (toy_recipe.directory / "a.wav").write_text("other")
    assert get_executed_stages(toy_recipe.run_recipe("word=BAI")) == ["first", "second"]
    Path("runs/toy/stages/second", TRANSCRIPT_FILENAME).unlink()
    assert get_executed_stages(toy_recipe.run_recipe("word=BAI")) == ["second"]


def test_interrupted_run_leaves_no_partial_output_and_resumes(toy_recipe):
    (toy_recipe.directory / "answer.txt").write_text("stop")
    with pytest.raises(KeyboardInterrupt):
        toy_recipe.run_recipe()
    assert sorted(path.name for path in Path("runs/toy").glob("**/*.txt")) == [
        "answer.txt",
        "half.txt",
        TRANSCRIPT_FILENAME,
    ]
    interrupted_write = write_atomically("runs/toy/stages/second")
    (temporary_path := interrupted_write.__enter__()).mkdir()
    assert get_executed_stages(toy_recipe.run_recipe()) == ["second"]
    assert not temporary_path.exists()


def test_override_paths_resolve_from_working_directory(toy_recipe):
    Path("a: #1 $x.txt").write_text("bai")
    results = toy_recipe.run_recipe("second.answer=a: #1 $x.txt", times=2)
    assert (results.systems["first"].insertions, results.systems["second"].wer) == (4, 25)


def test_extends_prepends_child_stages_and_rerun_removes_stale_transcripts(toy_recipe):
    recipe_header = "extends: my recipes/toy.yaml\nsettings: {word: ez}\nstages:\n"
    Path("child.yaml").write_text(
        recipe_header + "- {name: third, kind: guess, corpus: $corpus, answer: my recipes/answer.txt}"
    )
    results = hondarki.run("child.yaml", out="out")
    assert {name: score.wer for name, score in results.systems.items()} == {
        "third": 75,
        "first": 75,
        "second": 75,
    }
    Path("out/mine.txt").write_text("notes")
    toy_recipe.run_recipe(out="out")
    assert {path.stem for path in Path("out").glob("*.txt")} == {"first", "second", "reference", "mine"}


def test_run_does_not_overwrite_user_files(toy_recipe):
    Path("reference.txt").write_text("mine")
    with pytest.raises(HondarkiError, match=r"would overwrite 'reference\.txt'"):
        toy_recipe.run_recipe(out=".")
    assert Path("reference.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_message"),
    [
        ("settings:", "setings:", "line 2: unknown key 'setings'. The nearest is 'settings'"),
        ("kind: choose", "kind: chose", "line 7: unknown kind of stage 'chose'. The nearest is 'choose'"),
        ("times: $times", "time: 2", "line 7: unknown key 'time'. The nearest is 'times'"),
        ("$times", "$tmes", "line 7: unknown setting or stage 'tmes'. The nearest is 'times'"),
        ("times: 1", "times: many", "line 7: in the stage 'choice', times is 'many'"),
        ("times: 1", "times: $times", "line 5: '$times' refers to itself"),
        ("word: bai", "word: ???", "Add: word=..."),
        ("word: $word, ", "", "line 7: the stage 'choice' needs 'word'"),
        ("$choice/", "$second/", "line 8: the stage 'second' is used before it runs"),
        ("name: second", "name: first", "line 9: two stages are named 'first'"),
        ("name: second", "name: ../x", "line 9: '../x' cannot name a stage"),
        ("answer: answer.txt", "answer: lost.txt", "lost.txt, which does not exist"),
        ("[first, second]", "[first, secnd]", "line 10: unknown system 'secnd'. The nearest is 'second'"),
        ("[first, second]", "[first, choice]", "line 10: unknown system 'choice'"),
        ("answer: answer.txt", "answer: ~nobody-here/" + "a" * 300, "which does not exist"),
        ("settings:", "extends: toy.yaml\nsettings:", "forms a cycle"),
    ],
)
def test_invalid_recipe_fails_before_execution(toy_recipe, old_text, new_text, expected_message):
    (toy_recipe.directory / "toy.yaml").write_text(RECIPE.replace(old_text, new_text))
    with pytest.raises(HondarkiError, match=re.escape(expected_message)):
        toy_recipe.run_recipe()
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["papr"], "unknown recipe 'papr'. The nearest is 'paper'"),
        (["demo", "sed=1"], "unknown setting 'sed'. The nearest is 'seed'"),
        (["demo", "seed"], "Write KEY=VALUE"),
        (["demo", "training.settings.leafs=9"], "'leafs'. The nearest is 'leaves'"),
        (["demo", "adapted.town=Bermo"], "in the stage 'adapted': unknown town 'Bermo'. The nearest"),
        (["demo", "beam=9"], "unknown setting 'beam'. The nearest is 'adapted.beam'"),
        (["dialect-study"], "standard_corpus=... dialect_corpus=..."),
    ],
)
def test_invalid_cli_arguments_exit_with_status_2(tmp_path, run_cli, arguments, expected_message):
    process = run_cli("run", *arguments, "--out", tmp_path / "out")
    assert process.returncode == 2
    assert expected_message in process.stderr
    assert not (tmp_path / "out").exists()


def test_input_fingerprint_covers_parsed_corpus_and_sidecar_files(toy_recipe):
    toy_recipe.run_recipe()
    corpus_path = toy_recipe.directory / "corpus.tsv"
    corpus_path.write_bytes(corpus_path.read_text().replace("\t", ";").encode("utf-16"))
    assert get_executed_stages(toy_recipe.run_recipe()) == []
    Path(f"{toy_recipe.directory / 'answer.txt'}.joins.tsv").write_text("a dictionary's grammar")
    assert get_executed_stages(toy_recipe.run_recipe()) == ["second"]


def test_transcripts_stage_scores_external_output(toy_recipe):
    (toy_recipe.directory / "kaldi.trn").write_text("bai (a)\nez (b)\nez (c)\n")
    stage_line = "  - {name: kaldi, kind: transcripts, corpus: $corpus, output: kaldi.trn}\n"
    (toy_recipe.directory / "toy.yaml").write_text(
        RECIPE.replace("compare: [[first, second", f"{stage_line}compare: [[first, kaldi")
    )
    results = toy_recipe.run_recipe()
    assert (results.systems["kaldi"].missing, results.comparisons["first", "kaldi"].difference) == (["d"], 25)
    (toy_recipe.directory / "kaldi.trn").write_text("bai (a)\nez (b)\nbai (c)\nbai (d)\n")
    assert (
        get_executed_stages(rerun_results := toy_recipe.run_recipe()),
        rerun_results.systems["kaldi"].wer,
    ) == (["kaldi"], 0)


@pytest.mark.parametrize(
    "relative_path", ["second.txt", "stages/second/transcript.txt", "stages/first/transcript.txt"]
)
def test_run_does_not_overwrite_inputs(toy_recipe, relative_path):
    toy_recipe.run_recipe()
    original_text = Path("runs/toy", relative_path).read_text()
    with pytest.raises(HondarkiError, match="would overwrite this input"):
        toy_recipe.run_recipe(f"first.answer=runs/toy/{relative_path}")
    assert Path("runs/toy", relative_path).read_text() == original_text


def test_validation_precedes_first_stage(toy_recipe):
    toy_recipe.run_recipe()
    Path("bad.tsv").write_text("id\taudio\ttext\na\ta.wav\tbai\na\tb.wav\tez\n")
    with pytest.raises(HondarkiError, match="line 3: the id 'a'"):
        toy_recipe.run_recipe("second.corpus=bad.tsv", word="ez")
    Path("runs/toy/first.reference.txt").write_text("mine")
    with pytest.raises(HondarkiError, match=r"would overwrite 'first\.reference\.txt'"):
        toy_recipe.run_recipe(word="ez")
    assert Path("runs/toy/stages/choice/answer.txt").read_text() == "bai"
    (toy_recipe.directory / "toy.yaml").write_text(
        RECIPE.replace("corpus: corpus.tsv", "corpus: dialect.tsv")
    )
    (toy_recipe.directory / "dialect.tsv").write_text("audio\tdialect_text\na.wav\tetxie\n")
    with pytest.raises(HondarkiError, match="has only dialect_text"):
        toy_recipe.run_recipe(out="other")


def test_concurrent_run_is_rejected_and_first_run_completes(toy_recipe, monkeypatch):
    def start_concurrent_run(self, output_directory, context):
        with pytest.raises(HondarkiError, match="another run is using this directory"):
            toy_recipe.run_recipe()
        (output_directory / "answer.txt").write_text("bai")

    monkeypatch.setattr(WriteAnswerStage, "run", start_concurrent_run)
    assert toy_recipe.run_recipe().systems["first"].wer == 25


def test_run_recovers_from_deleted_stages_and_corrupt_records(toy_recipe, monkeypatch):
    monkeypatch.setattr(report, "render_report", lambda results: "")
    toy_recipe.run_recipe()
    shutil.rmtree("runs/toy/stages")
    assert get_executed_stages(toy_recipe.run_recipe()) == ["choice", "first", "second"]
    record_path = Path("runs/toy/stages/first/.stage.json")
    for mutated_record in [b"[]", b"[" * 100_000, *iter_mutations(record_path.read_bytes(), 12)]:
        record_path.write_bytes(mutated_record)
        assert toy_recipe.run_recipe().systems["first"].wer == 25
    Path("runs/toy/notes.md").write_text("mine")
    manifest_path = Path("runs/toy/.hondarki/written")
    manifest_path.write_bytes(
        manifest_path.read_bytes() + b"..\nnotes.md\n../../my recipes/answer.txt\n\xff\0\n"
    )
    assert get_executed_stages(toy_recipe.run_recipe()) == []
    assert Path("runs/toy/notes.md").exists()
    assert fuzz_file(manifest_path, toy_recipe.run_recipe, 12) >= 9


@pytest.mark.parametrize("damage_kind", DAMAGE_KINDS)
def test_stage_with_damaged_output_runs_again_and_keeps_a_backup(toy_recipe, monkeypatch, damage_kind):
    monkeypatch.setattr(report, "render_report", lambda results: "")
    toy_recipe.run_recipe()
    damage_file(output_path := Path("runs/toy/stages/choice/answer.txt"), damage_kind)
    damaged_bytes = output_path.read_bytes()
    results = toy_recipe.run_recipe()
    assert (get_executed_stages(results), results.systems["first"].wer) == (["choice"], 25)
    assert Path("runs/toy/stages/.choice.modified/answer.txt").read_bytes() == damaged_bytes


def test_full_disk_leaves_no_stale_results(toy_recipe, monkeypatch):
    def write_text_or_fail(path, text):
        if path.name == "second.txt":
            raise OSError(28, "No space left on device")
        files.write_text(path, text)

    toy_recipe.run_recipe()
    with monkeypatch.context() as scoped_monkeypatch, pytest.raises(OSError, match="No space"):
        scoped_monkeypatch.setattr(run_directory, "write_text", write_text_or_fail)
        toy_recipe.run_recipe(word="ez")
    assert not Path("runs/toy/results.json").exists()
    assert (
        get_executed_stages(results := toy_recipe.run_recipe(word="ez")),
        results.systems["first"].wer,
    ) == ([], 75)


@pytest.mark.parametrize("variant_name", TEXT_FILE_VARIANTS)
def test_recipe_reader_accepts_text_file_variants(toy_recipe, variant_name):
    recipe_path = toy_recipe.directory / "toy.yaml"
    recipe_path.write_bytes(TEXT_FILE_VARIANTS[variant_name](RECIPE.replace("word: bai", "word: baña")))
    assert read_recipe(recipe_path, {}, Path("stages").absolute()).steps[0].stage.word == "baña"


@pytest.mark.parametrize(
    "settings",
    [
        "".join(
            f"  s{index}: [$s{index + 1}, $s{index + 1}, $s{index + 1}, $s{index + 1}, $s{index + 1}]\n"
            for index in range(13)
        )
        + "  s13: x\n",
        "".join(f"  s{index}: $s{index + 1}\n" for index in range(2_000)) + "  s2000: x\n",
        f"  s1: {'x' * 100_000}\n  s0: {'$s1' * 100_000}\n",
        f"  s0: &a {'x' * 100_000}\n  s1: [{'*a, ' * 100_000}]\n",
    ],
    ids=["lists", "chain", "text", "aliases"],
)
def test_recipe_expansion_is_bounded(toy_recipe, settings):
    (toy_recipe.directory / "toy.yaml").write_text(
        RECIPE.replace("  word: bai\n", f"  word: $s0\n{settings}")
    )
    with pytest.raises(HondarkiError, match="a recipe may hold at most"):
        toy_recipe.run_recipe()


def test_fuzzed_recipes_and_overrides_raise_only_hondarki_error(tmp_path):
    recipe_path, stages_directory = tmp_path / "study.yaml", tmp_path / "stages"
    recipe_path.write_text(list_bundled_recipes()["dialect-study"].read_text().replace("???", "$data"))
    assert fuzz_file(recipe_path, lambda: read_recipe(recipe_path, {}, stages_directory), 150) >= 100
    rejected_count = 0
    for override in [
        "training.settings.leaves=800",
        "words=~x/[a].txt",
        "adapted.beam=[1, {a: 2}]",
        "control.town=x",
    ]:
        for mutated_override in iter_mutations(override.encode(), 15):
            try:
                read_recipe(
                    recipe_path, dict([parse_override(os.fsdecode(mutated_override))]), stages_directory
                )
            except HondarkiError:
                rejected_count += 1
    assert rejected_count >= 48
