import json
import random
import signal
import subprocess
import sys
import time

import hondarki

STAGE_COUNT = 40


def read_run_outputs(output_directory):
    results = json.loads((output_directory / "results.json").read_text())
    file_contents = {
        path.relative_to(output_directory): path.read_bytes()
        for path in output_directory.rglob("[!.]*.[at]*")
    }
    return (
        results["systems"],
        file_contents,
        {path.relative_to(output_directory) for path in output_directory.rglob("*")},
    )


def test_randomly_interrupted_run_resumes_to_identical_outputs(tmp_path):
    (tmp_path / "references.txt").write_text("".join(f"u{index}\tetxea da {index}\n" for index in range(300)))
    (tmp_path / "hypotheses.txt").write_text(
        "".join(f"u{index}\tetxie da {index % 7}\n" for index in range(300))
    )
    word_loop_stages = "".join(
        f"- {{name: loop{index}, kind: word_loop, text: references.txt, size: 9}}\n"
        for index in range(STAGE_COUNT)
    )
    recipe_path = tmp_path / "tiny.yaml"
    recipe_path.write_text(
        f"stages:\n{word_loop_stages}"
        "- {name: other, kind: transcripts, corpus: references.txt, output: hypotheses.txt}"
    )
    command = [sys.executable, "-m", "hondarki", "run", recipe_path, "--out", tmp_path / "killed"]
    rng = random.Random(0)
    stage_numbers = sorted(rng.sample(range(1, STAGE_COUNT), 3))
    for stage_number, signal_number in zip(
        stage_numbers, [signal.SIGKILL, signal.SIGINT, signal.SIGKILL], strict=True
    ):
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            assert any(line.startswith(f"[{stage_number}/") for line in process.stderr)
            time.sleep(rng.uniform(0, 0.003))
            process.send_signal(signal_number)
            assert "Traceback" not in process.stderr.read()
    for directory_name in ("killed", "uninterrupted"):
        hondarki.run(recipe_path, out=tmp_path / directory_name)
    assert read_run_outputs(tmp_path / "killed") == read_run_outputs(tmp_path / "uninterrupted")
