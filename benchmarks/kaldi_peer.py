"""Kaldi's standard HMM-GMM pipeline, run through its binaries with the settings of its `steps/` scripts.

conda-forge's package has the binaries but not the scripts. Word-position-dependent phones, the five-state
silence, iteration counts, realignment iterations and beams are the scripts' defaults.
"""

import math
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

POSITION_SUFFIXES = ("_B", "_E", "_I", "_S")
SCALE_OPTIONS = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
MONOPHONE_REALIGNMENT_ITERATIONS = (*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38)
TRIPHONE_REALIGNMENT_ITERATIONS, TRANSFORM_ITERATIONS = (10, 20, 30), (2, 4, 6, 12)
STAGES = ("mono", "tri", "lda", "sat")


def install_kaldi(prefix: Path) -> Path:
    """Return the directory of Kaldi's binaries, installing them from conda-forge if `prefix` lacks them."""
    if not (prefix / "bin" / "gmm-est").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "kaldi=*=cpu*"], check=True
        )
    return prefix / "bin"


def _add_position_suffixes(phones):
    suffixes = ["_S"] if len(phones) == 1 else ["_B", *["_I"] * (len(phones) - 2), "_E"]
    return [phone + suffix for phone, suffix in zip(phones, suffixes, strict=True)]


class KaldiRunner:
    """Runs commands in `work_directory`. They refer only to files in it, by relative paths."""

    def __init__(self, binary_directory: Path, work_directory: Path, job_count: int):
        self.work_directory, self.job_count = work_directory, job_count
        work_directory.mkdir(parents=True, exist_ok=True)
        self.environment = {
            **os.environ,
            "PATH": f"{binary_directory}:{os.environ['PATH']}",
            "OPENBLAS_NUM_THREADS": "1",
            "LC_ALL": "C",
        }

    def run_command(self, command: str) -> str:
        process = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=self.work_directory,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        if process.returncode:
            raise RuntimeError(f"{command}\n{process.stderr[-2000:]}")
        return process.stdout

    def run_jobs(self, command: str) -> str:
        with ThreadPoolExecutor(self.job_count) as executor:
            return "".join(
                executor.map(
                    lambda job_index: self.run_command(command.replace("JOB", str(job_index))),
                    range(self.job_count),
                )
            )

    def write_lines(self, relative_path: str, lines) -> None:
        (self.work_directory / relative_path).parent.mkdir(exist_ok=True)
        (self.work_directory / relative_path).write_text(
            "".join(f"{line}\n" for line in lines), encoding="utf-8"
        )

    def prepare_data(self, dataset: str, utterances, tokenize_text) -> None:
        """Write Kaldi's data files, sharded by speaker across the jobs. The audio must be WAV."""
        sorted_utterances = sorted(utterances, key=lambda utterance: (utterance.speaker, utterance.id))
        speaker_groups = [
            list(group) for _, group in groupby(sorted_utterances, key=lambda utterance: utterance.speaker)
        ]
        for job_index in range(self.job_count):
            start_index = job_index * len(speaker_groups) // self.job_count
            end_index = (job_index + 1) * len(speaker_groups) // self.job_count
            shard = speaker_groups[start_index:end_index]
            keyed_utterances = [
                (f"{utterance.speaker}-{utterance.id}", utterance) for group in shard for utterance in group
            ]
            self.write_lines(
                f"{dataset}/wav.{job_index}",
                (f"{key} {utterance.audio}" for key, utterance in keyed_utterances),
            )
            self.write_lines(
                f"{dataset}/utt2spk.{job_index}",
                (f"{key} {utterance.speaker}" for key, utterance in keyed_utterances),
            )
            self.write_lines(
                f"{dataset}/words.{job_index}",
                (f"{key} {' '.join(tokenize_text(utterance.text))}" for key, utterance in keyed_utterances),
            )
            self.write_lines(
                f"{dataset}/spk2utt.{job_index}",
                (
                    " ".join(
                        [group[0].speaker, *(f"{utterance.speaker}-{utterance.id}" for utterance in group)]
                    )
                    for group in shard
                ),
            )

    def compute_features(self, dataset: str, sample_rate: int) -> None:
        self.run_jobs(
            f"compute-mfcc-feats --use-energy=false --sample-frequency={sample_rate} scp:{dataset}/wav.JOB ark:{dataset}/mfcc.JOB;"
            f"compute-cmvn-stats --spk2utt=ark:{dataset}/spk2utt.JOB ark,s,cs:{dataset}/mfcc.JOB ark:{dataset}/cmvn.JOB"
        )

    def prepare_phones(self, phones) -> None:
        phone_groups = [
            ["SIL"],
            *([phone + suffix for suffix in POSITION_SUFFIXES] for phone in sorted(phones)),
        ]
        self.phone_to_id = {
            symbol: phone_id
            for phone_id, symbol in enumerate(
                ["<eps>", *(phone for group in phone_groups for phone in group)]
            )
        }
        phone_set_lines = [
            " ".join(str(self.phone_to_id[phone]) for phone in group) for group in phone_groups
        ]
        self.write_lines("sets.int", phone_set_lines)
        self.write_lines("roots.int", (f"shared split {line}" for line in phone_set_lines))
        position_questions = (
            " ".join(
                str(phone_id) for symbol, phone_id in self.phone_to_id.items() if symbol.endswith(suffix)
            )
            for suffix in POSITION_SUFFIXES
        )
        self.write_lines("extra_questions.int", ["1", " ".join(phone_set_lines[1:]), *position_questions])

        def format_state(state, transitions):
            arcs = " ".join(
                f"<Transition> {target_state} {probability}" for target_state, probability in transitions
            )
            return f"<State> {state} <PdfClass> {state} {arcs} </State>"

        speech_states = [format_state(state, [(state, 0.75), (state + 1, 0.25)]) for state in range(3)]
        silence_states = [
            format_state(state, [(min(state, 1) + offset, 0.25) for offset in range(4)]) for state in range(4)
        ] + [format_state(4, [(4, 0.75), (5, 0.25)])]
        topology_entries = (
            f"<TopologyEntry> <ForPhones> {phone_ids} </ForPhones> {' '.join(states)} <State> {len(states)} </State> </TopologyEntry>"
            for phone_ids, states in ((" ".join(phone_set_lines[1:]), speech_states), ("1", silence_states))
        )
        self.write_lines("topo", ["<Topology>", *topology_entries, "</Topology>"])

    def prepare_lexicon(self, lang: str, entries) -> dict[str, int]:
        """Write L.fst and L_disambig.fst, with optional silence, and return the word IDs.

        `entries` are (word, probability, phones) tuples.
        """
        entries = [
            (word, probability, tuple(_add_position_suffixes(phones)))
            for word, probability, phones in entries
        ]
        words = ["<eps>", *dict.fromkeys(word for word, _, _ in entries), "#0", "<s>", "</s>"]
        word_to_id = {word: word_id for word_id, word in enumerate(words)}
        self.write_lines(f"{lang}/words.txt", (f"{word} {word_id}" for word, word_id in word_to_id.items()))
        homophone_counts = Counter(phones for _, _, phones in entries)
        first_disambiguation_id = len(self.phone_to_id)
        silence_disambiguation_id = first_disambiguation_id + max(homophone_counts.values()) + 1
        self.write_lines(
            f"{lang}/disambig.int", range(first_disambiguation_id, silence_disambiguation_id + 1)
        )
        for fst_name, use_disambiguation in (("L", False), ("L_disambig", True)):
            branch_cost, occurrence_counts, next_state = math.log(2), Counter(), 4
            lines = [
                f"0 1 0 0 {branch_cost}",
                f"0 2 0 0 {branch_cost}",
                "2 3 1 0",
                f"3 1 {silence_disambiguation_id if use_disambiguation else 0} 0",
                "1",
            ]
            if use_disambiguation:
                lines.append(f"1 1 {first_disambiguation_id} {word_to_id['#0']}")
            for word, probability, phones in entries:
                occurrence_counts[phones] += 1
                input_labels = [self.phone_to_id[phone] for phone in phones]
                if use_disambiguation and homophone_counts[phones] > 1:
                    input_labels.append(first_disambiguation_id + occurrence_counts[phones])
                state, output_label, cost = 1, word_to_id[word], -math.log(probability)
                for input_label in input_labels[:-1]:
                    lines.append(f"{state} {next_state} {input_label} {output_label} {cost}")
                    state, output_label, cost, next_state = next_state, 0, 0, next_state + 1
                lines += [
                    f"{state} {end_state} {input_labels[-1]} {output_label} {cost + branch_cost}"
                    for end_state in (1, 2)
                ]
            self.write_lines(f"{lang}/{fst_name}.txt", lines)
            self.run_command(
                f"fstcompile {lang}/{fst_name}.txt | fstarcsort --sort_type=olabel > {lang}/{fst_name}.fst"
            )
        return word_to_id

    def encode_transcripts(self, dataset: str, word_to_id: dict[str, int]) -> None:
        for job_index in range(self.job_count):
            rows = map(
                str.split,
                (self.work_directory / f"{dataset}/words.{job_index}")
                .read_text(encoding="utf-8")
                .splitlines(),
            )
            self.write_lines(
                f"{dataset}/text.{job_index}",
                (" ".join([key, *(str(word_to_id[word]) for word in words)]) for key, *words in rows),
            )

    def build_feature_pipeline(self, dataset: str, stage: str, transform_prefix: str = "") -> str:
        """Return the shell-quoted rspecifier of one job's features."""
        commands = [
            f"apply-cmvn --utt2spk=ark:{dataset}/utt2spk.JOB ark:{dataset}/cmvn.JOB ark:{dataset}/mfcc.JOB ark:-"
        ]
        if stage in ("mono", "tri"):
            commands.append("add-deltas ark:- ark:-")
        else:
            commands.append("splice-feats --left-context=3 --right-context=3 ark:- ark:-")
            commands += ["transform-feats lda/final.mat ark:- ark:-"] * (stage != "spliced")
        if transform_prefix:
            commands.append(
                f"transform-feats --utt2spk=ark:{dataset}/utt2spk.JOB ark:{transform_prefix}.JOB ark:- ark:-"
            )
        return f"'ark,s,cs:{' | '.join(commands)} |'"

    def _compile_training_graphs(self, stage: str) -> None:
        self.run_jobs(
            f"compile-train-graphs {stage}/tree {stage}/mdl lang/L.fst ark:train/text.JOB ark:{stage}/fsts.JOB"
        )

    def _align_training_data(self, stage: str, features: str, beam: int = 10) -> None:
        self.run_jobs(
            f"gmm-align-compiled {SCALE_OPTIONS} --beam={beam} --retry-beam=40 {stage}/mdl ark:{stage}/fsts.JOB {features} ark:{stage}/ali.JOB"
        )

    def _estimate_model(self, stage: str, features: str, gaussian_count: int, options: str = "") -> None:
        self.run_jobs(f"gmm-acc-stats-ali {stage}/mdl {features} ark,s,cs:{stage}/ali.JOB {stage}/acc.JOB")
        self.run_command(
            f"gmm-est {options} --write-occs={stage}/occs --mix-up={gaussian_count} --power=0.25 {stage}/mdl 'gmm-sum-accs - {stage}/acc.* |' {stage}/mdl"
        )

    def _build_posterior_command(self, stage: str) -> str:
        return f"ali-to-post ark:{stage}/ali.JOB ark:- | weight-silence-post 0.0 1 {stage}/mdl ark:- ark:-"

    def _train_monophones(self) -> None:
        features = self.build_feature_pipeline("train", "mono")
        feature_subset = features.replace("JOB", "0").replace("|'", "| subset-feats --n=10 ark:- ark:- |'")
        self.run_command(
            f"mkdir -p mono; gmm-init-mono --shared-phones=sets.int --train-feats={feature_subset} topo 39 mono/mdl mono/tree"
        )
        self._compile_training_graphs("mono")
        self.run_jobs(f"align-equal-compiled ark:mono/fsts.JOB {features} ark:mono/ali.JOB")
        initial_gaussian_count = self.get_model_size("mono")[1]
        self._estimate_model("mono", features, initial_gaussian_count, "--min-gaussian-occupancy=3")
        for iteration in range(1, 40):
            if iteration in MONOPHONE_REALIGNMENT_ITERATIONS:
                self._align_training_data("mono", features, 6 if iteration == 1 else 10)
            self._estimate_model(
                "mono",
                features,
                initial_gaussian_count + (1000 - initial_gaussian_count) // 30 * min(iteration - 1, 30),
            )

    def _estimate_fmllr(self, stage: str, has_previous_transform: bool) -> None:
        features = self.build_feature_pipeline("train", "sat", "sat/trans" if has_previous_transform else "")
        update_command = (
            "compose-transforms --b-is-affine=true ark:sat/new.JOB ark:sat/trans.JOB ark:sat/composed.JOB; mv sat/composed.JOB"
            if has_previous_transform
            else "mv sat/new.JOB"
        )
        self.run_jobs(
            f"{self._build_posterior_command(stage)} | gmm-est-fmllr --spk2utt=ark:train/spk2utt.JOB {stage}/mdl {features} ark:- ark:sat/new.JOB;"
            f"{update_command} sat/trans.JOB"
        )

    def _estimate_mllt(self, features: str) -> None:
        self.run_jobs(
            f"{self._build_posterior_command('lda')} | gmm-acc-mllt --rand-prune=4.0 lda/mdl {features} ark:- lda/macc.JOB"
        )
        self.run_command(
            "est-mllt lda/new.mat lda/macc.*; gmm-transform-means lda/new.mat lda/mdl lda/mdl;"
            "compose-transforms lda/new.mat lda/final.mat lda/composed.mat; mv lda/composed.mat lda/final.mat"
        )

    def train_stage(self, stage: str, leaf_count: int, gaussian_count: int) -> None:
        """Align with the previous stage's model, if there is one, and train `stage`."""
        if stage == "mono":
            return self._train_monophones()
        previous_stage = STAGES[STAGES.index(stage) - 1]
        self.run_command(f"mkdir -p {stage}")
        self._align_training_data(previous_stage, self.build_feature_pipeline("train", previous_stage))
        if stage == "lda":
            spliced_features = self.build_feature_pipeline("train", "spliced")
            self.run_jobs(
                f"{self._build_posterior_command(previous_stage)} | acc-lda --rand-prune=4.0 tri/mdl {spliced_features} ark,s,cs:- lda/lacc.JOB"
            )
            self.run_command("est-lda --dim=40 lda/final.mat lda/lacc.*")
        elif stage == "sat":
            self._estimate_fmllr(previous_stage, has_previous_transform=False)
        features = self.build_feature_pipeline("train", stage, "sat/trans" if stage == "sat" else "")
        self.run_jobs(
            f"acc-tree-stats --ci-phones=1 {previous_stage}/mdl {features} ark:{previous_stage}/ali.JOB {stage}/tacc.JOB"
        )
        self.run_command(
            f"sum-tree-stats {stage}/treeacc {stage}/tacc.*; cluster-phones {stage}/treeacc sets.int {stage}/questions;"
            f"cat extra_questions.int >> {stage}/questions; compile-questions topo {stage}/questions {stage}/qst;"
            f"build-tree --max-leaves={leaf_count} --cluster-thresh=-1 {stage}/treeacc roots.int {stage}/qst topo {stage}/tree;"
            f"gmm-init-model --write-occs={stage}/occs {stage}/tree {stage}/treeacc topo {stage}/mdl"
        )
        self.run_jobs(
            f"convert-ali {previous_stage}/mdl {stage}/mdl {stage}/tree ark:{previous_stage}/ali.JOB ark:{stage}/ali.JOB"
        )
        self._compile_training_graphs(stage)
        for iteration in range(1, 35):
            if iteration in TRIPHONE_REALIGNMENT_ITERATIONS:
                self._align_training_data(stage, features)
            if iteration in TRANSFORM_ITERATIONS and stage == "lda":
                self._estimate_mllt(features)
            if iteration in TRANSFORM_ITERATIONS and stage == "sat":
                self._estimate_fmllr(stage, has_previous_transform=True)
            self._estimate_model(
                stage, features, leaf_count + (gaussian_count - leaf_count) // 25 * min(iteration - 1, 25)
            )
        if stage == "sat":
            unadapted_features = self.build_feature_pipeline("train", "sat")
            self.run_jobs(
                f"ali-to-post ark:sat/ali.JOB ark:- | gmm-acc-stats-twofeats sat/mdl {features} {unadapted_features} ark,s,cs:- sat/acc.JOB"
            )
            self.run_command(
                "gmm-est --remove-low-count-gaussians=false sat/mdl 'gmm-sum-accs - sat/acc.* |' sat/alimdl"
            )
        return None

    def get_model_size(self, stage: str) -> tuple[int, int]:
        """Return the numbers of tied states and of Gaussians."""
        model_info = dict(
            line.rsplit(" ", 1) for line in self.run_command(f"gmm-info {stage}/mdl").splitlines()
        )
        return int(model_info["number of pdfs"]), int(model_info["number of gaussians"])

    def compile_arpa_grammar(self, lang: str, arpa_path: Path) -> None:
        arpa_text = arpa_path.read_text(encoding="utf-8").lower()
        self.write_lines(f"{lang}/lm.arpa", [arpa_text[arpa_text.rindex("\\data\\") :]])
        self.run_command(
            f"arpa2fst --disambig-symbol=#0 --read-symbol-table={lang}/words.txt {lang}/lm.arpa {lang}/G.fst"
        )

    def compile_isolated_word_grammar(self, lang: str, word_to_id: dict[str, int]) -> None:
        self.write_lines(
            f"{lang}/G.txt",
            [*(f"0 1 {word_id} {word_id}" for word_id in list(word_to_id.values())[1:-3]), "1"],
        )
        self.run_command(f"fstcompile {lang}/G.txt {lang}/G.fst")

    def compile_decoding_graph(self, lang: str, stage: str) -> None:
        context_options = (
            "--context-size=1 --central-position=0"
            if stage == "mono"
            else "--context-size=3 --central-position=1"
        )
        self.run_command(
            f"fsttablecompose {lang}/L_disambig.fst {lang}/G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded | fstpushspecial |"
            f"fstcomposecontext {context_options} --read-disambig-syms={lang}/disambig.int --write-disambig-syms={lang}/context.int {lang}/ilabels |"
            f"fstarcsort --sort_type=ilabel > {lang}/CLG.fst;"
            f"make-h-transducer --disambig-syms-out={lang}/tid.int --transition-scale=1.0 {lang}/ilabels {stage}/tree {stage}/mdl > {lang}/Ha.fst;"
            f"fsttablecompose {lang}/Ha.fst {lang}/CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols {lang}/tid.int | fstrmepslocal |"
            f"fstminimizeencoded | add-self-loops --self-loop-scale=0.1 --reorder=true {stage}/mdl | fstconvert --fst_type=const > {lang}/{stage}.fst"
        )

    def generate_lattices(self, dataset: str, lang: str, stage: str, acoustic_scale: float = 1 / 12) -> None:
        """Decode as steps/decode.sh does or, for the `sat` stage, as steps/decode_fmllr.sh does."""
        features, graph_path = self.build_feature_pipeline(dataset, stage), f"{lang}/{stage}.fst"
        decode_command = (
            f"gmm-latgen-faster --acoustic-scale={acoustic_scale} --lattice-beam=6 --allow-partial=true"
        )
        if stage != "sat":
            self.run_jobs(
                f"{decode_command} --beam=13 --max-active=7000 {stage}/mdl {graph_path} {features} ark:{dataset}/lat.JOB"
            )
            return
        posterior_command = f"lattice-to-post --acoustic-scale={acoustic_scale} ark:- ark:- | weight-silence-post 0.01 1 sat/mdl ark:- ark:-"
        speaker_option = f"--spk2utt=ark:{dataset}/spk2utt.JOB"
        first_pass_features = self.build_feature_pipeline(dataset, stage, f"{dataset}/pre")
        final_features = self.build_feature_pipeline(dataset, stage, f"{dataset}/trans")
        prune_command = f"lattice-determinize-pruned --acoustic-scale={acoustic_scale}"
        self.run_jobs(
            f"{decode_command} --beam=10 --max-active=2000 sat/alimdl {graph_path} {features} ark:- | {posterior_command} |"
            f"gmm-post-to-gpost sat/alimdl {features} ark:- ark:- | gmm-est-fmllr-gpost {speaker_option} sat/mdl {features} ark,s,cs:- ark:{dataset}/pre.JOB;"
            f"{decode_command} --beam=13 --max-active=7000 --determinize-lattice=false sat/mdl {graph_path} {first_pass_features} ark:{dataset}/raw.JOB;"
            f"{prune_command} --beam=4 ark:{dataset}/raw.JOB ark:- | {posterior_command} | gmm-est-fmllr {speaker_option} sat/mdl {first_pass_features} ark,s,cs:- ark:{dataset}/new.JOB;"
            f"compose-transforms --b-is-affine=true ark:{dataset}/new.JOB ark:{dataset}/pre.JOB ark:{dataset}/trans.JOB;"
            f"gmm-rescore-lattice sat/mdl ark:{dataset}/raw.JOB {final_features} ark:- | {prune_command} --beam=6 ark:- ark:{dataset}/lat.JOB"
        )

    def extract_best_paths(
        self, dataset: str, lang: str, lm_weight: float, word_penalty: float = 0
    ) -> dict[str, str]:
        rescale_command = f"lattice-scale --inv-acoustic-scale={lm_weight} ark:{dataset}/lat.JOB ark:- | lattice-add-penalty --word-ins-penalty={word_penalty} ark:- ark:-"
        return self.parse_hypotheses(
            lang, self.run_jobs(f"{rescale_command} | lattice-best-path ark:- ark,t:-")
        )

    def parse_hypotheses(self, lang: str, archive_text: str) -> dict[str, str]:
        """Convert a text archive of word IDs to hypotheses, keyed by `SPEAKER-ID`."""
        words = [
            line.split()[0]
            for line in (self.work_directory / lang / "words.txt").read_text(encoding="utf-8").splitlines()
        ]
        return {
            key: " ".join(words[int(word_id)] for word_id in word_ids)
            for key, *word_ids in map(str.split, archive_text.splitlines())
        }
